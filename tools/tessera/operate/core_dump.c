// SPDX-License-Identifier: MIT
/* Parsing a core dump. Sections, lines and keys that a later driver adds are passed over. */
#include "operate/core_dump.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "command.h"
#include "fault.h"
#include "text.h"

#define MAX_SIZE (1 << 20) /* eight times what the driver writes */
#define MAX_KEYS 10
#define TITLE "tessera core dump "
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct key {
	const char *name;
	size_t offset;
	size_t bytes; /* the most, if it is bytes in hexadecimal and not a number */
};

/* clang-format off */
#define NUMBER_AS(name, field) { name, offsetof(struct record, field), 0 }
#define NUMBER(field) NUMBER_AS(#field, field)
#define BYTES(field, size) { #field, offsetof(struct record, field), size }
/* clang-format on */

static const struct line_form {
	const char *section, *start;
	enum record_kind kind;
	struct key keys[MAX_KEYS];
} forms[] = {
	{ "[rings]",
	  "driver:",
	  RECORD_DRIVER,
	  { NUMBER_AS("written", tail), NUMBER_AS("taken", head) } },
	{ "[rings]", "commands:", RECORD_RING, { NUMBER(head), NUMBER(tail) } },
	{ "[rings]", "completions:", RECORD_RING, { NUMBER(head), NUMBER(tail) } },
	{ "[rings]",
	  "command ",
	  RECORD_COMMAND,
	  { NUMBER(op), NUMBER(flags), NUMBER(context), NUMBER(queue), NUMBER(point),
	    NUMBER(timeout_ns), BYTES(payload, sizeof(((struct record *)0)->payload)) } },
	{ "[rings]",
	  "completion ",
	  RECORD_COMPLETION,
	  { NUMBER(type), NUMBER(context), NUMBER(queue), NUMBER_AS("tag", point), NUMBER(finished),
	    NUMBER(failed), NUMBER(status), NUMBER(where), NUMBER(detail) } },
	{ "[queues]",
	  "queue ",
	  RECORD_QUEUE,
	  { NUMBER(context), NUMBER(uid), NUMBER(submitted), NUMBER(sent), NUMBER(finished),
	    NUMBER(failed), NUMBER(status), NUMBER(pid), BYTES(comm, DUMP_COMM_SIZE - 1) } },
};

/* NULL unless @text begins with @start. */
static char *after(char *text, const char *start)
{
	return text && strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static bool parse_number(const char *text, char stop, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !errno && (!*end || *end == stop);
}

static bool parse_bytes(const char *text, uint8_t *bytes, size_t most)
{
	size_t digits = strspn(text, "0123456789abcdef");

	if (digits % 2 || digits / 2 > most || (text[digits] && text[digits] != ' '))
		return false;
	for (size_t i = 0; i < digits; i += 2)
		*bytes++ = strtoul((char[]){ text[i], text[i + 1], '\0' }, NULL, 16);
	return true;
}

static struct tsr_error *parse_keys(struct record *record, const struct key *keys, const char *line)
{
	for (const struct key *key = keys; key < keys + MAX_KEYS && key->name; key++) {
		const char *found = strstr(line, FORMATTED(" %s=", key->name));
		void *field = (char *)record + key->offset;

		if (!found)
			return tsr_error_create(TSR_INVALID, "it lacks %s=", key->name);
		found = strchr(found, '=') + 1;
		if (!(key->bytes ? parse_bytes(found, field, key->bytes) :
				   parse_number(found, ' ', field)))
			return tsr_error_create(TSR_INVALID, "its %s cannot be read", key->name);
	}
	return NULL;
}

static struct tsr_error *parse_register(struct record *record, char *line)
{
	char *value = strstr(line, ": ");

	if (!value || !parse_number(value + 2, '\0', &record->number) ||
	    record->number > UINT32_MAX)
		return tsr_error_create(TSR_INVALID, "it is not a register and its value");
	*value = '\0';
	return NULL;
}

static struct tsr_error *parse_line(struct core_dump *dump, const char *section, char *line)
{
	struct record *record = &dump->records[dump->count];

	*record = (struct record){ .text = line };
	if (strcmp(section, "[control]") == 0 || strcmp(section, "[log]") == 0) {
		record->kind = strcmp(section, "[log]") ? RECORD_REGISTER : RECORD_LOG;
		dump->count++;
		return record->kind == RECORD_LOG ? NULL : parse_register(record, line);
	}
	for (const struct line_form *form = forms; form < forms + COUNT(forms); form++) {
		const char *rest = after(line, form->start);

		if (!rest || strcmp(section, form->section) != 0)
			continue;
		if (rest[-1] == ' ' && !parse_number(rest, ':', &record->number))
			return tsr_error_create(TSR_INVALID, "its number cannot be read");
		record->kind = form->kind;
		dump->count++;
		TRY(parse_keys(record, form->keys, line));
		*strchrnul(line, ':') = '\0';
		break;
	}
	return NULL;
}

/* Returns the next line, or NULL. One that has no end may have been cut, unless it is the mark. */
static char *take_line(char **rest)
{
	char *line = strsep(rest, "\n");
	size_t length = line ? strlen(line) : 0;

	while (length && isspace((unsigned char)line[length - 1]))
		line[--length] = '\0';
	return *rest || (line && strcmp(line, "[end]") == 0) ? line : NULL;
}

static struct tsr_error *parse_head(struct core_dump *dump, char **rest)
{
	const char *version = after(take_line(rest), TITLE);

	if (!version)
		return tsr_error_create(
			TSR_INVALID,
			"it is not a core dump of a Tessera card, which begins \"" TITLE "1\"");
	if (strcmp(version, "1") != 0)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"it is a core dump of version %.20s, and this tessera reads 1: upgrade it",
			PRINTABLE(version));
	dump->device = after(take_line(rest), "device: ");
	dump->reason = after(take_line(rest), "reason: ");
	if (!dump->device || !dump->reason)
		return tsr_error_create(
			TSR_INVALID, "it is damaged: lines 2 and 3 lack the device or the reason");
	return NULL;
}

static struct tsr_error *parse(struct core_dump *dump)
{
	char *rest = after(dump->text, BYTE_ORDER_MARK) ?: dump->text, *line;
	const char *section = "";
	bool after_gap = false;
	size_t room = 0;

	TRY(parse_head(dump, &rest));
	for (size_t number = 4; !dump->whole && (line = take_line(&rest)); number++) {
		if (dump->count == room) {
			struct record *records;

			room = 2 * room + 1;
			records = reallocarray(dump->records, room, sizeof(*records));
			if (!records)
				return fault_no_memory();
			dump->records = records;
		}
		if (after_gap && *line == '[' && !strchr(line, ' '))
			section = line;
		else if (*line)
			TRY(fault_explain(parse_line(dump, section, line), "line %zu is damaged",
					  number));
		after_gap = !*line;
		dump->whole = strcmp(section, "[end]") == 0;
	}
	return NULL;
}

static struct tsr_error *read_text(struct core_dump *dump, gzFile file)
{
	int length, status;

	dump->text = calloc(1, MAX_SIZE + 2);
	if (!dump->text)
		return fault_no_memory();
	length = gzread(file, dump->text, MAX_SIZE + 1);
	gzerror(file, &status);
	if (length < 0)
		return tsr_error_create(TSR_INVALID, "%s",
					status == Z_ERRNO ? strerror(errno) :
							    "its compression is damaged");
	if (!length)
		return tsr_error_create(TSR_INVALID, "it is empty");
	if (length > MAX_SIZE)
		return tsr_error_create(TSR_LIMIT, "it is not a core dump, which is at most %s",
					SIZE_TEXT(MAX_SIZE));
	if (after(dump->text, TITLE) && strlen(dump->text) < (size_t)length)
		return tsr_error_create(TSR_INVALID, "it is damaged: byte %zu is zero",
					strlen(dump->text));
	return NULL;
}

struct tsr_error *core_dump_read(struct core_dump *dump, const char *path)
{
	gzFile file = gzopen(path, "re");
	struct tsr_error *error;

	*dump = (struct core_dump){ 0 };
	if (!file)
		return tsr_error_create(TSR_SYSTEM, "%s%s", strerror(errno),
					errno == EACCES ? " (use sudo)" : "");
	error = read_text(dump, file);
	gzclose(file);
	return error ?: parse(dump);
}

void core_dump_free(struct core_dump *dump)
{
	free(dump->text);
	free(dump->records);
}
