/* The part of the host's description that is the same on every platform. */
#include <time.h>

#include "client/host/host.h"

int system_timezone(double time)
{
    struct tm local;
    time_t whole = (time_t)time;
    return localtime_r(&whole, &local) ? (int)(timegm(&local) - whole) : 0;
}

static void describe_network(struct host_info *info)
{
    char text[UV_MAXHOSTNAMESIZE] = "";
    size_t size = sizeof text;
    uv_os_gethostname(text, &size);
    text_set(&info->domain_name, text);
    text_set(&info->ip_addr, "127.0.0.1");
    uv_interface_address_t *interfaces = NULL;
    int count = 0;
    if (uv_interface_addresses(&interfaces, &count) != 0)
        return;
    for (int i = count - 1; i >= 0; i--)
        if (!interfaces[i].is_internal && interfaces[i].address.address4.sin_family == AF_INET &&
            uv_ip4_name(&interfaces[i].address.address4, text, sizeof text) == 0)
            text_set(&info->ip_addr, text);
    uv_free_interface_addresses(interfaces, count);
}

struct host_info system_describe(void)
{
    struct host_info info = { .host_cpid = xstrdup(random_secret().text),
                              .timezone = system_timezone((double)time(NULL)) };
    info.d_free = fs_free_space(".", &info.d_total);
    describe_network(&info);
    system_describe_platform(&info);
    return info;
}
