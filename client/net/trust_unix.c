/* On Unix, libcurl finds the system's certificates itself. */
#include "client/net/route.h"

void trust_apply(CURL *easy, const char *extra_file)
{
    /* A directory of certificates is read on demand; a bundle is parsed whole at each connect. */
    char *directory = NULL;
    curl_easy_getinfo(easy, CURLINFO_CAPATH, &directory);
    if (extra_file || directory)
        curl_easy_setopt(easy, CURLOPT_CAINFO, extra_file);
}
