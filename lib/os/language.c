#include "lib/os/language.h"

#include "config.h"
#include "lib/os/os.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { CHOICES_MOST = 16 };

static uv_mutex_t lock;
static struct strings found; /* the languages, which last as long as the program */
static char *given_variable;

char *language_program_path(void)
{
    char path[4096];
    if (uv_exepath(path, &(size_t){ sizeof path }) != 0)
        return NULL;
    for (char *at = path; *path != '/' && (at = strchr(at, '\\'));)
        *at = '/';
    return xstrdup(path);
}

/* Finds a language's catalogue: beside the program, under the prefix that the program is now in,
 * or under the prefix that it was built for. */
static const char *find_named(const char *name)
{
    static const char *const places[] = { "locale", "../share/locale", LOCALEDIR };
    for (size_t i = 0; i < found.count; i++)
        if (text_equal(language_name(found.items[i]), name))
            return found.items[i];
    char *program = language_program_path(), *language = NULL;
    const char *slash = program ? strrchr(program, '/') : NULL;
    for (size_t i = slash ? 0 : COUNT(places) - 1; !language && i < COUNT(places); i++) {
        int length = slash && i + 1 < COUNT(places) ? (int)(slash + 1 - program) : 0;
        char *directory = text_format("%.*s%s/%s", length, text_or_empty(program), places[i], name);
        char *catalogue = text_format("%s/LC_MESSAGES/" PACKAGE_TARNAME ".mo", directory);
        if (fs_exists(catalogue))
            language = *ARRAY_ADD(found.items, found.count) = xstrdup(directory);
        free(catalogue);
        free(directory);
    }
    free(program);
    return language;
}

/* Finds the catalogue for a choice such as "pt_BR", or else for "pt". `length` is that of the
 * language's code. */
static const char *find_choice(const char *choice, size_t length)
{
    char name[sizeof "fil_PH"] = "";
    for (size_t i = 0; i < length; i++)
        name[i] = text_lower(choice[i]);
    const char *language = NULL, *country = choice + length + 1;
    if ((choice[length] == '_' || choice[length] == '-') && strspn(country, LETTERS) == 2) {
        name[length] = '_';
        for (size_t i = 0; i < 2; i++)
            name[length + 1 + i] = (char)(text_lower(country[i]) - 'a' + 'A');
        language = find_named(name);
        name[length] = '\0';
    }
    return language ? language : find_named(name);
}

const char *language_find(const char *choices)
{
    const char *language = NULL, *choice = text_or_empty(choices);
    if (!*choice || !translator.look_up)
        return NULL;
    uv_mutex_lock(&lock);
    for (int i = 0; !language && i < CHOICES_MOST; i++, choice += strcspn(choice, ":,")) {
        choice += strspn(choice, ":, ");
        size_t length = strspn(choice, LETTERS);
        if (length == 2 && strncasecmp(choice, "en", length) == 0)
            break;
        if (length == 2 || length == 3)
            language = find_choice(choice, length);
    }
    uv_mutex_unlock(&lock);
    return language;
}

const char *language_name(const char *language)
{
    return language ? strrchr(language, '/') + 1 : "en";
}

const char *language_variable(void)
{
    return given_variable;
}

static const char *locale_for(const char *category)
{
    const char *locale = getenv("LC_ALL");
    locale = text_is_empty(locale) ? getenv(category) : locale;
    return text_or_empty(text_is_empty(locale) ? getenv("LANG") : locale);
}

bool language_locale_is_utf8(void)
{
    const char *set = strchr(locale_for("LC_CTYPE"), '.');
    return set && strncasecmp(set, ".utf", strlen(".utf")) == 0;
}

/* As for gettext, LANGUAGE comes before the locale unless that is plain C. */
static char *choices_of_user(void)
{
    const char *locale = locale_for("LC_MESSAGES"), *list = getenv("LANGUAGE");
    if (text_equal(locale, "C") || text_equal(locale, "POSIX"))
        return NULL;
    if (text_is_empty(locale) && text_is_empty(list))
        return language_of_system();
    return text_format("%s:%s", text_or_empty(list), locale);
}

static const char *look_up(const char *language, const char *one, const char *many, uint64_t count)
{
    uv_mutex_lock(&lock);
    const char *text = language_gettext(language, one, many, (unsigned long)count);
    uv_mutex_unlock(&lock);
    return text;
}

/* gettext reads DIRECTORY/$LANGUAGE/LC_MESSAGES/gleaner.mo. With LANGUAGE set to ".", the directory
 * alone chooses the language, so one process can serve readers of several. */
void locale_init(void)
{
    char *choices = choices_of_user();
    const char *given = getenv("LANGUAGE");
    given_variable = given ? xstrdup(given) : NULL;
    putenv("LANGUAGE=.");
    uv_mutex_init(&lock);
    translator.look_up = look_up;
    translator.spoken = translator.users = language_find(choices);
    free(choices);
    if (translator.users && !language_locale_is_utf8())
        language_fit_terminal();
}
