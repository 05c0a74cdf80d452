// Two shortcuts through tree-sitter's own structs. `native.rs` is their only caller, and tests them against its API.

#include <stddef.h>
#include <string.h>

#include "array.h"
#include "language.h"
#include "tree.h"

// As `Visible` in `native.rs`.
typedef struct {
  uint32_t start, end, after;
  TSSymbol symbol;
  TSFieldId field;
  bool is_missing;
} Visible;

// A subtree whose children are being listed.
typedef struct {
  const Subtree *next, *last;
  const TSSymbol *aliases;
  const TSFieldMapEntry *fields, *fields_end;
  // Where the padding of the next child starts.
  uint32_t position;
  // Aliases and fields count the children that are not extras.
  uint32_t structural;
  // A hidden subtree passes its field on to its children.
  TSFieldId inherited;
  // Null for a hidden subtree.
  Visible *node;
} Frame;

static inline Frame enter(const TSLanguage *language, Subtree parent, uint32_t start, TSFieldId inherited, Visible *node) {
  const Subtree *children = ts_subtree_children(parent);
  Frame frame = {
    .next = children,
    .last = children + parent.ptr->child_count - 1,
    .aliases = ts_language_alias_sequence(language, parent.ptr->production_id),
    .position = start - ts_subtree_padding(children[0]).bytes,
    .inherited = inherited,
    .node = node,
  };
  ts_language_field_map(language, parent.ptr->production_id, &frame.fields, &frame.fields_end);
  return frame;
}

static inline TSFieldId next_field(const Frame *frame) {
  for (const TSFieldMapEntry *entry = frame->fields; entry != frame->fields_end; entry++) {
    if (!entry->inherited && entry->child_index == frame->structural) return entry->field_id;
  }
  return frame->inherited;
}

static inline Visible visible(const TSLanguage *language, Subtree subtree, TSSymbol alias, uint32_t start) {
  TSSymbol symbol = alias ? alias : ts_subtree_symbol(subtree);
  return (Visible) {
    .start = start,
    .end = start + ts_subtree_size(subtree).bytes,
    .symbol = symbol == ts_builtin_sym_error ? symbol : language->public_symbol_map[symbol],
    .is_missing = ts_subtree_missing(subtree),
  };
}

// Lists what a cursor would visit, in its order. Returns the count, or zero if it exceeds `capacity`, which is at least one.
uint32_t codeatlas_list_nodes(TSNode root, Visible *nodes, uint32_t capacity) {
  const TSLanguage *language = root.tree->language;
  Subtree subtree = root.tree->root;
  uint32_t count = 1;
  nodes[0] = visible(language, subtree, 0, ts_subtree_padding(subtree).bytes);
  nodes[0].after = 1;
  if (ts_subtree_child_count(subtree) == 0) return count;

  Array(Frame) above = array_new();
  Frame frame = enter(language, subtree, nodes[0].start, 0, nodes);
  for (;;) {
    if (frame.next > frame.last) {
      if (frame.node) frame.node->after = count;
      if (above.size == 0) break;
      frame = array_pop(&above);
      continue;
    }
    subtree = *frame.next++;
    uint32_t start = frame.position + ts_subtree_padding(subtree).bytes;
    frame.position = start + ts_subtree_size(subtree).bytes;
    TSSymbol alias = 0;
    TSFieldId field = 0;
    if (!ts_subtree_extra(subtree)) {
      alias = frame.aliases ? frame.aliases[frame.structural] : 0;
      field = next_field(&frame);
      frame.structural++;
    }
    Visible *node = NULL;
    if (alias || ts_subtree_visible(subtree)) {
      if (count == capacity) {
        count = 0;
        break;
      }
      node = &nodes[count++];
      *node = visible(language, subtree, alias, start);
      node->field = field;
      node->after = count;
    }
    if (ts_subtree_visible_child_count(subtree) > 0) {
      array_push(&above, frame);
      frame = enter(language, subtree, start, node ? 0 : field, node);
    }
  }
  array_delete(&above);
  return count;
}

size_t codeatlas_table_length(const TSLanguage *language) {
  return (size_t)language->state_count * language->symbol_count;
}

// A copy of a language that has a full row for every state in `table`, which starts as zeroes. It is never freed.
const TSLanguage *codeatlas_expand(const TSLanguage *language, uint16_t *table) {
  TSLanguage *copy = calloc(1, sizeof *copy);
  if (!copy) return language;
  // The struct of an older grammar ends early.
  bool is_whole = language->abi_version >= LANGUAGE_VERSION_WITH_RESERVED_WORDS;
  memcpy(copy, language, is_whole ? sizeof *copy : offsetof(TSLanguage, name));
  size_t width = language->symbol_count;
  memcpy(table, language->parse_table, language->large_state_count * width * sizeof *table);
  for (uint32_t state = language->large_state_count; state < language->state_count; state++) {
    // Groups of symbols that share a value: the number of groups, then for each its value, its size and its symbols.
    const uint16_t *data = &language->small_parse_table[language->small_parse_table_map[state - language->large_state_count]];
    for (uint16_t groups = *data++; groups > 0; groups--) {
      uint16_t value = *data++;
      for (uint16_t symbols = *data++; symbols > 0; symbols--) table[state * width + *data++] = value;
    }
  }
  copy->parse_table = table;
  copy->large_state_count = language->state_count;
  return copy;
}
