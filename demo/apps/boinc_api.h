/* BOINC's API, for C. Since version 8 its header uses two types that it defines only for C++. */
#pragma once

typedef int SPORADIC_CA_STATE;
typedef int SPORADIC_AC_STATE;

#include <boinc/boinc_api.h>
