/* The user's web browser. */
#pragma once

/* Opens `url`, a page's address followed by a fragment that is secret, if there is a desktop. The
 * URL must need no escaping in HTML. */
void browser_open(const char *url);
