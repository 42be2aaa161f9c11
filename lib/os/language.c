#include "lib/os/language.h"

#include "config.h"
#include "lib/os/os.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { WISHES_MOST = 16 };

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

/* Beside the program, in its prefix wherever that now is, or where it was to be installed. */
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

/* The wish begins with a language's code of this length, which a country's may follow. */
static const char *find_wished(const char *wish, size_t length)
{
    char name[sizeof "fil_PH"] = "";
    for (size_t i = 0; i < length; i++)
        name[i] = text_lower(wish[i]);
    const char *language = NULL, *country = wish + length + 1;
    if ((wish[length] == '_' || wish[length] == '-') && strspn(country, LETTERS) == 2) {
        name[length] = '_';
        for (size_t i = 0; i < 2; i++)
            name[length + 1 + i] = (char)(text_lower(country[i]) - 'a' + 'A');
        language = find_named(name);
        name[length] = '\0';
    }
    return language ? language : find_named(name);
}

const char *language_find(const char *wishes)
{
    const char *language = NULL, *wish = text_or_empty(wishes);
    if (!*wish || !translator.look_up)
        return NULL;
    uv_mutex_lock(&lock);
    for (int i = 0; !language && i < WISHES_MOST; i++, wish += strcspn(wish, ":,")) {
        wish += strspn(wish, ":, ");
        size_t length = strspn(wish, LETTERS);
        if (length == 2 && strncasecmp(wish, "en", length) == 0)
            break;
        if (length == 2 || length == 3)
            language = find_wished(wish, length);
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
static char *wishes_of_user(void)
{
    const char *locale = locale_for("LC_MESSAGES"), *list = getenv("LANGUAGE");
    if (text_equal(locale, "C") || text_equal(locale, "POSIX"))
        return NULL;
    if (text_is_empty(locale) && text_is_empty(list))
        return language_wishes_of_system();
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
    char *wishes = wishes_of_user();
    text_set(&given_variable, getenv("LANGUAGE"));
    putenv("LANGUAGE=.");
    uv_mutex_init(&lock);
    translator.look_up = look_up;
    translator.spoken = translator.users = language_find(wishes);
    free(wishes);
    if (translator.users && !language_locale_is_utf8())
        language_fit_terminal();
}
