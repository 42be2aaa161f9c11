/* The field tables of the model. The names are those of the wire and of the database's columns. */
#pragma once

#include "client/core/model.h"

extern const struct field machine_fields[], time_stats_fields[], net_stats_fields[];
extern const struct field project_fields[], standing_fields[], app_fields[], file_fields[];
extern const struct field file_ref_fields[], version_fields[], gpu_use_fields[];
extern const struct field workunit_fields[], task_fields[];
