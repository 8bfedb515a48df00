/* Tree-sitter: parse random C with its C grammar, and walk the tree. */
#include "common.h"
#include "tree_sitter/api.h"

const TSLanguage *tree_sitter_c(void);

/* In a production, S is a statement, E an expression and N a name. The first of each ends the recursion. */
static const char *const STATEMENTS[] = {
    "N = E;\n", "if (E) S", "if (E) { S} else { SS}", "while (E) { SS}", "return E;\n", "N(E, E);\n",
    "for (int N = E; E; N++) S", "{ const char *N = E; SS}", "/* N */ S", "switch (E) { case 1: Sbreak; default: S}",
};
static const char *const EXPRESSIONS[] = {
    "N", "42", "\"N\\n\"", "E + E", "E * (E - E)", "N[E]", "N->N", "N(E)", "E < E && !N", "(long)N", "(E ? E : E)",
};
#define PICK(from, depth) from[(depth) > 0 ? rng() % (sizeof from / sizeof *from) : 0]

static char source[1 << 17];
static size_t len;

static void expand(const char *production, int depth) {
    for (; *production; production++) {
        CHECK(len + 8 < sizeof source);
        switch (*production) {
        case 'S': expand(PICK(STATEMENTS, depth), depth - 1); break;
        case 'E': expand(PICK(EXPRESSIONS, depth), depth - 1); break;
        case 'N': len += sprintf(source + len, "v%u", rng() % 500); break;
        default: source[len++] = *production;
        }
    }
}

static uint32_t walk(TSTreeCursor *cursor, uint32_t hash) {
    do {
        TSNode node = ts_tree_cursor_current_node(cursor);
        hash = hash_bytes(hash, (uint32_t[]){ts_node_symbol(node), ts_node_end_byte(node)}, 8);
        if (ts_tree_cursor_goto_first_child(cursor)) {
            hash = walk(cursor, hash);
            ts_tree_cursor_goto_parent(cursor);
        }
    } while (ts_tree_cursor_goto_next_sibling(cursor));
    return hash;
}

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 12);
    TSParser *parser = ts_parser_new();
    CHECK(ts_parser_set_language(parser, tree_sitter_c()));
    uint32_t hash = HASH_INIT;
    for (int round = 0; round < scale; round++) {
        for (len = 0; len < sizeof source / 2;) expand("static int N(struct N *N, int N) {\nSSSS}\n", 4);
        TSTree *tree = ts_parser_parse_string(parser, NULL, source, len);
        CHECK(tree && !ts_node_has_error(ts_tree_root_node(tree)));
        TSTreeCursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree));
        hash = walk(&cursor, hash);
        ts_tree_cursor_delete(&cursor);
        ts_tree_delete(tree);
    }
    printf("treesitter scale=%d checksum=%08x\n", scale, hash);
    return 0;
}
