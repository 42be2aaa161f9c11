/* Project URLs, and the names that servers may give to files. */
#pragma once

#include "lib/util/util.h"

/* The canonical master URL: a scheme, a lower-case host, no doubled slash and a final one.
 * The caller frees it. NULL if `url` cannot name a project. */
char *url_canonical(const char *url, struct error *);
/* The form that names a project's directory and files. The caller frees it. */
char *url_escaped(const char *canonical);
/* Whether two canonical URLs differ only in scheme, case or a leading "www.". */
bool url_same_project(const char *, const char *);
/* The length of its scheme, host and port, which name one server. */
size_t url_origin_length(const char *url);
bool url_is_https(const char *url);

/* Whether a name stays inside the directory that it is relative to. Such names never hold '%',
 * which leaves that character to the client's own temporary files. */
bool file_name_is_safe(const char *name);
