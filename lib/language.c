#include "lib/language.h"

#include "config.h"
#include "lib/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { WISHES_MOST = 16 };

static struct catalogue *users;
static const struct catalogue *spoken;

/* Beside the program, in its prefix wherever that now is, or where it was to be installed. */
static struct catalogue *find_named(const char *name)
{
    static const char *const places[] = { "locale", "../share/locale", LOCALEDIR };
    char *program = language_program_path();
    const char *slash = program ? strrchr(program, '/') : NULL;
    struct catalogue *catalogue = NULL;
    for (size_t i = slash ? 0 : COUNT(places) - 1; !catalogue && i < COUNT(places); i++) {
        int length = slash && i + 1 < COUNT(places) ? (int)(slash + 1 - program) : 0;
        char *path = text_format("%.*s%s/%s/LC_MESSAGES/" PACKAGE_TARNAME ".mo", length,
                                 text_or_empty(program), places[i], name);
        catalogue = catalogue_read(path, name);
        free(path);
    }
    free(program);
    return catalogue;
}

/* The wish begins with a language's code of this length, which a country's may follow. */
static struct catalogue *find_wished(const char *wish, size_t length)
{
    char name[sizeof users->name] = "";
    for (size_t i = 0; i < length; i++)
        name[i] = text_lower(wish[i]);
    struct catalogue *catalogue = NULL;
    const char *country = wish + length + 1;
    if ((wish[length] == '_' || wish[length] == '-') && strspn(country, LETTERS) == 2) {
        name[length] = '_';
        for (size_t i = 0; i < 2; i++)
            name[length + 1 + i] = (char)(text_lower(country[i]) - 'a' + 'A');
        catalogue = find_named(name);
        name[length] = '\0';
    }
    return catalogue ? catalogue : find_named(name);
}

struct catalogue *language_find(const char *wishes)
{
    struct catalogue *catalogue = NULL;
    const char *wish = text_or_empty(wishes);
    for (int i = 0; !catalogue && i < WISHES_MOST; i++, wish += strcspn(wish, ":,")) {
        wish += strspn(wish, ":, ");
        size_t length = strspn(wish, LETTERS);
        if (length == 2 && text_lower(wish[0]) == 'e' && text_lower(wish[1]) == 'n')
            break;
        if (length == 2 || length == 3)
            catalogue = find_wished(wish, length);
    }
    return catalogue;
}

const struct catalogue *language_of_user(void)
{
    return users;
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
    return set && text_lower(set[1]) == 'u' && text_lower(set[2]) == 't';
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

void locale_init(void)
{
    char *wishes = wishes_of_user();
    catalogue_free(users);
    spoken = users = language_find(wishes);
    free(wishes);
    if (users && !language_locale_is_utf8())
        language_fit_terminal();
}

void language_speak(const struct catalogue *catalogue)
{
    spoken = catalogue;
}

static bool look_up(const char *english, struct catalogue_entry *entry)
{
    size_t index = spoken && english ? catalogue_seek(spoken, english) : 0;
    if (!index || index == spoken->count)
        return false;
    *entry = catalogue_at(spoken, index);
    return strcmp(entry->english, english) == 0;
}

const char *translate(const char *text)
{
    struct catalogue_entry entry;
    return look_up(text, &entry) ? entry.translation : text;
}

const char *translate_plural(const char *one, const char *many, uint64_t count)
{
    struct catalogue_entry entry;
    if (look_up(one, &entry))
        return catalogue_text(&entry, catalogue_form(spoken, count));
    return count == 1 ? one : many;
}
