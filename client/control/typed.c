/* Numbers as the caller's language writes them. The web page sends its browser's <decimal_mark>. */
#include "client/control/operations.h"

/* Whether the text begins like "500.000" or "1,250", whose mark could also group thousands. */
static bool may_group(const char *text, size_t whole)
{
    return whole >= 1 && whole <= 3 && *text != '0' && strspn(text + whole + 1, DIGITS) == 3;
}

char *call_typed_number(struct call *call, const char *text)
{
    const char *mark = xml_child_text(call->request, "decimal_mark");
    bool uses_comma = text_equal(mark, ","),
         may_use_comma = *mark ? uses_comma : call->language != NULL;
    size_t whole = strspn(text, DIGITS);
    if (may_use_comma && text[whole] == '.' && may_group(text, whole)) {
        error_set(&call->error, ERR_INVALID,
                  _("\"%.60s\" is unclear, since its point could group thousands or begin "
                    "decimals. Write a whole number without it"),
                  text);
        return NULL;
    }
    char *plain = xstrdup(text);
    if (uses_comma && plain[whole] == ',')
        plain[whole] = '.';
    return plain;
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
