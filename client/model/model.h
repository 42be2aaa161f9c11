/* The data that the client keeps, with the tables that describe it. Only the core changes it. */
#pragma once

#include "client/model/account_manager.h"
#include "client/model/bookmark.h"
#include "client/model/readings.h"
#include "client/model/records.h"
#include "client/model/reply.h"
