/* Numbers as the caller's language writes them. The web page sends its browser's <decimal_mark>. */
#include "client/control/changes.h"

char *call_typed_number(struct call *call, const char *text)
{
    return typed_number(typing_of(call->request, call->language), text, &call->error);
}

char *call_setting_value(struct call *call, const struct setting *setting, const char *typed)
{
    return typed_value(typing_of(call->request, call->language), setting, typed, &call->error);
}

bool call_typed_share(struct call *call, double *share)
{
    char *text = call_typed_number(call, xml_child_text(call->request, "share"));
    *share = -1;
    bool ok = text && (text_equal(text, "default") ||
                       (text_to_real(text, share) && *share >= 0 && *share <= 1e9) ||
                       error_set(&call->error, ERR_INVALID,
                                 N_("A share is a number from 0 to 1e9, or \"default\"")));
    free(text);
    return ok;
}
