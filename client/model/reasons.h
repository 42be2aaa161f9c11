/* Each decision has a named reason, which logs, boinccmd --why and the emulator show. */
#pragma once

enum wait_reason {
#define WAIT_REASON(name, text) name,
#include "client/model/reasons.def"
    WAIT_REASONS
};

enum fetch_reason {
#define FETCH_REASON(name, text) name,
#include "client/model/reasons.def"
    FETCH_REASONS
};

enum report_reason {
#define REPORT_REASON(name, text) name,
#include "client/model/reasons.def"
    REPORT_REASONS
};

/* All untranslated. */
const char *wait_reason_text(enum wait_reason);
const char *fetch_reason_text(enum fetch_reason);
const char *report_reason_text(enum report_reason);
