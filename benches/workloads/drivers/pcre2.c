/* PCRE2's backtracking matcher: compile some patterns, and find all their matches in a text. */
#include "common.h"
#include "pcre2.h"

static const char *const PATTERNS[] = {
    "\\b(\\w+)\\s+\\1\\b",
    "(?i)\\b(?:THE|and|tea|ion|ate)\\w*",
    "\\b[aeiou]\\w{2,5}[^aeiou\\s]\\b",
    "(?m)^(\\w+) .*? (\\w*e)$",
    "(?<=t)[a-h]+(?=\\s)",
    "\\b((\\w)(?:(?1)|\\w?)\\2)\\b",
    "(?:[a-m]+[n-z]+){3,}\\s",
};

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 12);
    static unsigned char text[1 << 16];
    uint32_t hash = HASH_INIT, matches = 0;
    for (int round = 0; round < scale; round++) {
        fill_text(text, sizeof text);
        for (size_t p = 0; p < sizeof PATTERNS / sizeof *PATTERNS; p++) {
            int status;
            PCRE2_SIZE at;
            pcre2_code *code = pcre2_compile((PCRE2_SPTR)PATTERNS[p], PCRE2_ZERO_TERMINATED, 0, &status, &at, NULL);
            CHECK(code);
            pcre2_match_data *data = pcre2_match_data_create_from_pattern(code, NULL);
            CHECK(data);
            for (at = 0; (status = pcre2_match(code, text, sizeof text, at, 0, data, NULL)) > 0; matches++) {
                PCRE2_SIZE *span = pcre2_get_ovector_pointer(data);
                hash = hash_bytes(hash, text + span[0], span[1] - span[0]);
                at = span[1];
            }
            CHECK(status == PCRE2_ERROR_NOMATCH);
            pcre2_match_data_free(data);
            pcre2_code_free(code);
        }
    }
    printf("pcre2 scale=%d matches=%u checksum=%08x\n", scale, matches, hash);
    return 0;
}
