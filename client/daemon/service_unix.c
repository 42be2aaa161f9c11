/* On Unix the service options only give an error, since the system's packages install the
 * service. */
#include "client/daemon/daemon.h"

bool service_enter(struct error *error)
{
    return error_set(error, ERR_INVALID,
                     _("that option is for Windows; \"man gleaner\" tells of the systemd service"));
}

bool service_manage(const struct flags *flags, char **arguments, struct error *error)
{
    (void)flags, (void)arguments;
    return service_enter(error);
}

void service_end(const struct error *failure)
{
    (void)failure;
}
