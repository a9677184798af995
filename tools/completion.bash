# SPDX-License-Identifier: MIT
# Completion of tessera, tessera-device and tessera-vm in bash. The words come from their --help.
# shellcheck shell=bash

# Prints the options that the help on standard input lists, each with what follows it on its line.
_tessera_options() {
	sed -En 's/^  (-., )?(--[a-z][a-z0-9-]*( [^ ]+)?).*/\2/p'
}

_tessera_devices() {
	local node

	echo embedded
	if [[ ${TESSERA_EMBEDDED_DEVICES-} =~ ^[1-9][0-9]?$ ]]; then
		seq -f embedded%g 0 $((TESSERA_EMBEDDED_DEVICES - 1))
	fi
	for node in /dev/accel/accel*; do
		[[ -e $node ]] && echo "${node##*/}"
	done
}

# Offers no word where a file is wanted, and bash then completes the names of files.
_tessera() {
	local program=${1/#\~\//$HOME/} word=$2 previous=$3 subcommand=() options value words i

	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i - 1]},${COMP_WORDS[i]} in
		*,--)
			# What follows is the guest's command, which bash-completion can complete.
			[[ $program == *-vm ]] && declare -F _command_offset >/dev/null &&
				_command_offset $((i + 1))
			return 0
			;;
		--device,* | =,* | *,-* | *,help) ;;
		*) [[ ${program##*/} == tessera && ! ${subcommand[0]-} ]] && subcommand=("${COMP_WORDS[i]}") ;;
		esac
	done
	# bash splits --option=value in three.
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}

	options=$("$program" "${subcommand[@]}" --help 2>/dev/null | _tessera_options)
	value=$(while read -r name rest; do [[ $name == "$previous" ]] && echo "$rest"; done <<<"$options")
	if [[ $previous == --device || $previous == --compare ]]; then
		words=$(_tessera_devices)
	elif [[ $value == \{*\} ]]; then
		words=${value//[\{,\}]/ }
	elif [[ $value ]]; then
		words=
	elif [[ ${program##*/} == tessera && ! ${subcommand[0]-} ]]; then
		words=$("$program" --help 2>/dev/null | sed -En '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p')
		[[ $word == -* ]] && words="--device --help --version"
	elif [[ $word == -* ]]; then
		words=$(cut -d ' ' -f 1 <<<"$options")
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

complete -o default -F _tessera tessera tessera-device tessera-vm
