#include "lib/boinc/codes.h"

#include "lib/util/util.h"

const char *suspend_reason_text(int reason)
{
    static const struct {
        int reason;
        const char *text;
    } texts[] = {
        { 1, N_("on batteries") },
        { 2, N_("computer is in use") },
        { 4, N_("user request") },
        { 8, N_("time of day") },
        { 16, N_("CPU benchmarks in progress") },
        { 32, N_("need disk space - check preferences") },
        { 128, N_("no recent user activity") },
        { 256, N_("initial delay") },
        { 512, N_("an exclusive app is running") },
        { 1024, N_("CPU is busy") },
        { 2048, N_("network transfer limit exceeded") },
        { 4096, N_("requested by operating system") },
        { 4097, N_("not connected to WiFi network") },
        { 4098, N_("battery low") },
        { 4099, N_("battery thermal protection") },
        { 4100, N_("GUI not active") },
        { 4101, N_("Podman initializing") },
        { 4102, N_("battery charge wait") },
        { 4103, N_("battery heat wait") },
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        if (texts[i].reason == reason)
            return texts[i].text;
    return N_("unknown reason");
}

const char *server_error_text(int number)
{
    static const struct {
        int number;
        const char *text;
    } texts[] = {
        { -112, N_("The server could not read the request") },
        { -136, N_("There is no account with this e-mail address or name") },
        { -137, N_("There is already an account with this e-mail address") },
        { -138, N_("The server cannot reach its database. Try again later") },
        { -155, N_("The server does not know this account key") },
        { -161, N_("There is no account with this e-mail address or name") },
        { -183, N_("The server is down for maintenance. Try again later") },
        { -188, N_("The server does not accept this name") },
        { -199, N_("The server is busy. Try again later") },
        { -205, N_("The server does not accept this e-mail address") },
        { -206, N_("The password is wrong") },
        { -207, N_("There is already an account with this e-mail address") },
        { -208, N_("Accounts can be created only on the project's web site, if at all") },
        { -242, N_("This project requires to consent to its terms of use") },
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        if (texts[i].number == number)
            return texts[i].text;
    return NULL;
}

bool message_refuses_key(const char *message)
{
    return strstr(message, "account key") || strstr(message, "authenticator");
}

const char *const stage_names[STAGES] = { "running", "waiting", "downloading", "uploading",
                                          "to_report" };
