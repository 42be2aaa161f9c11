#include "client/model/model.h"

const char *wait_reason_text(enum wait_reason reason)
{
    static const char *const texts[] = {
#define WAIT_REASON(name, text) text,
#include "client/model/reasons.def"
    };
    return texts[reason];
}

const char *fetch_reason_text(enum fetch_reason reason)
{
    static const char *const texts[] = {
#define FETCH_REASON(name, text) text,
#include "client/model/reasons.def"
    };
    return texts[reason];
}

const char *report_reason_text(enum report_reason reason)
{
    static const char *const texts[] = {
#define REPORT_REASON(name, text) text,
#include "client/model/reasons.def"
    };
    return texts[reason];
}
