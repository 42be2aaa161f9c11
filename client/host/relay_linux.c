/* watch-input, which systemd starts for each caller on the relay's socket. */
#include "client/host/relay.h"

int main(void)
{
    return relay_main();
}
