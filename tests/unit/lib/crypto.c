#include "lib/boinc/boinc.h"
#include "tests/unit/harness.h"
#include "tests/unit/signed.h"

TEST(md5_matches_its_specification)
{
    ck_assert_str_eq(md5_of("abc", 3).text, "900150983cd24fb0d6963f7d28e17f72");
}

TEST(only_the_right_signature_of_the_right_data_passes)
{
    struct error error;
    struct hex128 hello = md5_of("hello", 5), other = md5_of("hellp", 5);
    char *forged = xstrdup(hello_signature);
    forged[10] = forged[10] == '0' ? '1' : '0';
    ck_assert(signature_check(test_key, hello_signature, &hello, &error));
    ck_assert(!signature_check(test_key, hello_signature, &other, &error));
    ck_assert(!signature_check(test_key, forged, &hello, &error));
    ck_assert(!signature_check(test_key, "abc", &hello, &error));
    ck_assert(!signature_check(test_key, NULL, &hello, &error));
    assert_contains(error.text, "does not match");
    ck_assert(!signature_check("1024\nnot hex", hello_signature, &hello, &error));
    assert_contains(error.text, "no usable signing key");
    free(forged);
}

TEST(secrets_differ_and_match_only_themselves)
{
    struct hex128 a = random_secret(), b = random_secret();
    ck_assert(secret_matches(&a, a.text));
    ck_assert(!secret_matches(&a, b.text) && !secret_matches(&a, ""));
}
