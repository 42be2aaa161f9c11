/* Whose certificates are believed: the system's, and those in `extra_file` unless that is NULL. */
#pragma once

#include <curl/curl.h>

void trust_apply(CURL *, const char *extra_file);
