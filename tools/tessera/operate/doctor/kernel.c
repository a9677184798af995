// SPDX-License-Identifier: MIT
/* Whether the running kernel can have the module, and will agree to load it. */
#include <libkmod.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "command.h"
#include "operate/doctor/checks.h"
#include "operate/pseudo_file.h"

#define LEAST_RELEASE "6.12"
#define MODULE_FOLDER "/sys/module/" DRIVER_NAME
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTES_SIZE 4

#define ENROL \
	"sudo mokutil --import /var/lib/dkms/mok.pub, then reboot and confirm the key at the prompt"

struct module_file {
	char path[TEXT_SIZE], signer[TEXT_SIZE]; /* "" for none */
	bool blacklisted;
};

bool module_is_loaded(void)
{
	return access(MODULE_FOLDER, F_OK) == 0;
}

/* A kernel that does not publish its configuration is given the benefit of the doubt. */
static bool lacks_option(const char *release, const char *option)
{
	gzFile file = gzopen(FORMATTED("/boot/config-%s", release), "re") ?:
			      gzopen("/proc/config.gz", "re");
	const char *wanted = FORMATTED("%s=y\n", option);
	char line[TEXT_SIZE];
	bool found = false;

	if (!file)
		return false;
	while (!found && gzgets(file, line, sizeof(line)))
		found = strcmp(line, wanted) == 0;
	gzclose(file);
	return !found;
}

void check_kernel(struct exam *exam)
{
	static const char *const options[] = { "CONFIG_DRM_ACCEL", "CONFIG_IO_URING",
					       "CONFIG_PCI_MSI" };
	struct utsname kernel;

	uname(&kernel);
	if (strverscmp(kernel.release, LEAST_RELEASE) < 0) {
		exam_find(exam, exam_if_card(exam, VERDICT_FAULT),
			  FORMATTED("Linux %s is too old for a card", kernel.release),
			  "install Linux " LEAST_RELEASE " or later, and reboot");
		return;
	}
	for (size_t i = 0; i < COUNT(options); i++) {
		if (!lacks_option(kernel.release, options[i]))
			continue;
		exam_find(exam, exam_if_card(exam, VERDICT_FAULT),
			  FORMATTED("Linux %s lacks %s, which a card needs", kernel.release,
				    options[i]),
			  FORMATTED("boot a kernel that has %s=y, as Debian's does", options[i]));
		return;
	}
	exam_find(exam, VERDICT_OK, FORMATTED("Linux %s", kernel.release), NULL);
}

static void read_signer(const struct kmod_module *module, char signer[TEXT_SIZE])
{
	struct kmod_list *facts = NULL, *fact;

	if (kmod_module_get_info(module, &facts) < 0)
		return;
	kmod_list_foreach(fact, facts)
	{
		if (strcmp(kmod_module_info_get_key(fact), "signer") == 0)
			text_format(signer, "%s", kmod_module_info_get_value(fact));
	}
	kmod_module_info_free_list(facts);
}

static bool is_blacklisted(const struct kmod_ctx *library)
{
	struct kmod_config_iter *entry = kmod_config_get_blacklists(library);
	bool found = false;

	while (entry && !found && kmod_config_iter_next(entry))
		found = strcmp(kmod_config_iter_get_key(entry), DRIVER_NAME) == 0;
	kmod_config_iter_free_iter(entry);
	return found;
}

/* The file that modprobe would load. */
static void find_module_file(struct module_file *file)
{
	struct kmod_ctx *library = kmod_new(NULL, NULL);
	struct kmod_module *module;

	*file = (struct module_file){ 0 };
	if (!library)
		return;
	kmod_set_log_priority(library, 0);
	file->blacklisted = is_blacklisted(library);
	if (kmod_module_new_from_name(library, DRIVER_NAME, &module) == 0) {
		text_format(file->path, "%s", kmod_module_get_path(module) ?: "");
		read_signer(module, file->signer);
		kmod_module_unref(module);
	}
	kmod_unref(library);
}

void check_module(struct exam *exam)
{
	enum verdict missing = exam_if_card(exam, VERDICT_FAULT);
	struct module_file file;

	find_module_file(&file);
	if (module_is_loaded())
		exam_find(exam, VERDICT_OK, "tessera is loaded", NULL);
	else if (!*file.path)
		exam_find(
			exam, missing, "tessera is not installed for this kernel",
			"sudo apt install tessera-dkms linux-headers-$(uname -r); sudo modprobe tessera");
	else if (file.blacklisted)
		exam_find(
			exam, missing, "tessera is blacklisted, so a card does not load it",
			"remove \"blacklist tessera\" from /etc/modprobe.d, or modprobe.blacklist from the kernel's command line; sudo modprobe tessera");
	else
		exam_find(exam, missing, "tessera is installed, but not loaded",
			  "sudo modprobe tessera");
}

static bool secure_boot_is_on(void)
{
	char variable[EFI_ATTRIBUTES_SIZE + 2] = "";

	pseudo_file_read(variable, sizeof(variable), SECURE_BOOT);
	return variable[EFI_ATTRIBUTES_SIZE] == 1;
}

void check_secure_boot(struct exam *exam)
{
	if (secure_boot_is_on())
		exam_find(exam, VERDICT_NOTE,
			  "on, so a distribution's kernel loads only modules whose key it knows",
			  ENROL);
	else
		exam_find(exam, VERDICT_OK, "off", NULL);
}

/* The mode that has brackets round it, or NULL for none. */
static const char *lockdown_mode(char text[TEXT_SIZE])
{
	char *mode;

	pseudo_file_read(text, TEXT_SIZE, "/sys/kernel/security/lockdown");
	mode = strchr(text, '[');
	if (!mode)
		return NULL;
	*strchrnul(++mode, ']') = '\0';
	return strcmp(mode, "none") ? mode : NULL;
}

void check_lockdown(struct exam *exam)
{
	const char *mode = lockdown_mode(TEXT_ROOM);

	if (!mode)
		exam_find(exam, VERDICT_OK, "off", NULL);
	else
		exam_find(
			exam, VERDICT_NOTE,
			FORMATTED(
				"%s: modules must be signed, and tessera regs and selftest cannot reach a card's registers",
				mode),
			secure_boot_is_on() ?
				"turn Secure Boot off in the machine's set-up" :
				"take lockdown= off the kernel's command line, and reboot");
}

/* Only root sees the kernel's keys. Each is described by its subject, which ends with its name. */
static bool is_unknown_to_kernel(const char *signer)
{
	const char *wanted = FORMATTED(" %s: ", signer);
	FILE *keys = fopen("/proc/keys", "re");
	bool any = false, found = false;
	char line[TEXT_SIZE];

	if (!keys)
		return false;
	while (!found && fgets(line, sizeof(line), keys)) {
		if (!strstr(line, " asymmetri "))
			continue;
		any = true;
		found = strstr(line, wanted);
	}
	fclose(keys);
	return any && !found;
}

static bool signatures_are_required(void)
{
	char text[TEXT_SIZE];

	pseudo_file_read(text, sizeof(text), "/sys/module/module/parameters/sig_enforce");
	return *text == 'Y' || lockdown_mode(text);
}

void check_signing(struct exam *exam)
{
	/* One that is loaded works until the next boot. */
	enum verdict refused =
		exam_if_card(exam, module_is_loaded() ? VERDICT_WARNING : VERDICT_FAULT);
	struct module_file file;

	find_module_file(&file);
	if (!signatures_are_required())
		exam_find(exam, VERDICT_OK, "the kernel loads unsigned modules", NULL);
	else if (!*file.path)
		exam_find(exam, VERDICT_NOTE, "the kernel loads only signed modules",
			  "install tessera-dkms, which signs the module; " ENROL);
	else if (!*file.signer)
		exam_find(exam, refused,
			  FORMATTED("the kernel loads only signed modules, and %s is not signed",
				    file.path),
			  "sudo dpkg-reconfigure tessera-dkms, which signs it; " ENROL);
	else if (is_unknown_to_kernel(file.signer))
		exam_find(exam, refused,
			  FORMATTED("the module is signed by \"%s\", whose key the kernel lacks",
				    file.signer),
			  ENROL);
	else
		exam_find(exam, VERDICT_OK,
			  FORMATTED("the module is signed by \"%s\"%s", file.signer,
				    geteuid() ? "; only root can see if the kernel has that key" :
						""),
			  NULL);
}
