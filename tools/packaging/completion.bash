# shellcheck shell=bash
# Bash completion for the programs. Flags, commands and values come from their --help.

# _shardnfs_offer WORD...: those that begin with the caller's $typed.
_shardnfs_offer() {
	local word
	for word; do
		[[ $word != "$typed"* ]] || COMPREPLY+=("$word")
	done
}

# _shardnfs_offer_paths file|directory
_shardnfs_offer_paths() {
	compopt -o filenames 2>/dev/null
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$1" -- "$typed")
}

# _shardnfs_offer_matches PATTERN TEXT: the pattern's first group, from each line that has it.
_shardnfs_offer_matches() {
	local line
	while IFS= read -r line; do
		[[ ! $line =~ $1 ]] || _shardnfs_offer "${BASH_REMATCH[1]}"
	done <<<"$2"
}

# _shardnfs_value_of FLAG HELP: such as FILE or N|auto. Fails if the flag takes no value.
_shardnfs_value_of() {
	[[ $1 =~ ^--?[a-z][a-z-]*$ ]] || return
	local pattern=$'\n'"  (-[a-z], )?$1(, --[a-z-]+)? ([^ "$'\n'"]+)"
	[[ $2 =~ $pattern ]] || return
	if [[ $1 == --nfs-versions ]]; then echo VERSIONS; else echo "${BASH_REMATCH[3]}"; fi
}

# Completes the last item of a list such as 3,4.2.
_shardnfs_offer_versions() {
	local earlier=${typed%"${typed##*,}"}
	_shardnfs_offer "$earlier"{2,3,4,4.0,4.1,4.2}
}

# _shardnfs_offer_value FORM: words in capitals stand for something, and the others for themselves.
_shardnfs_offer_value() {
	case $1 in
	FILE) _shardnfs_offer_paths file ;;
	DIR | PATH) _shardnfs_offer_paths directory ;;
	CLIENT) _shardnfs_offer lan localhost ;;
	VERSIONS) _shardnfs_offer_versions ;;
	*) _shardnfs_offer_matches '^([[:lower:][:digit:]].*)' "${1//|/$'\n'}" ;;
	esac
}

# _shardnfs_after_ctl [WORD...]: these are the command and its arguments so far.
_shardnfs_after_ctl() {
	case $#:${1:-} in
	0:) _shardnfs_offer_matches '^  ([a-z]+) ' "$help" ;;
	1:tls) _shardnfs_offer_matches '^  tls ([a-z]+) ' "$help" ;;
	1:locks) _shardnfs_offer clear ;;
	[1-9]:trace) _shardnfs_offer client= path= op= user= error slow= ;;
	1:set) _shardnfs_offer threads busy-poll-us drc drc-hash-size drc-max-bytes drc-scope log-level ;;
	2:set) _shardnfs_offer_value \
		"$(_shardnfs_value_of "--$2" "$("${program%ctl}d" --help 2>/dev/null)")" ;;
	[12]:migrate) _shardnfs_offer_paths file ;;
	1:forget | 2:why) _shardnfs_offer_paths directory ;;
	esac
}

_shardnfs_after_bench() {
	case $#:${1:-} in
	0:) _shardnfs_offer_matches ' shardnfs-bench ([a-z]+) ' "$help" ;;
	1:sweep) _shardnfs_offer_matches '^  ([a-z]+) ' "$help" ;;
	esac
}

_shardnfs() {
	local program=${1/#\~\//$HOME/} typed=${2#=} help word form='' words=()
	COMPREPLY=()
	# Debian keeps sbin out of a user's PATH, and completes after sudo all the same.
	local PATH=$PATH:/usr/local/sbin:/usr/sbin
	help=$("$program" --help 2>/dev/null) || return 0

	# Bash makes words of their own out of = and :, which belong to the word before them.
	local before=${COMP_LINE:0:COMP_POINT} line
	read -ra line <<<"$before"
	[[ $before != *[[:space:]] ]] || line+=('')
	for word in "${line[@]:1:${#line[@]}-2}"; do
		if [[ $form ]]; then
			form=''
		elif [[ $word == -* ]]; then
			form=$(_shardnfs_value_of "$word" "$help")
		else
			words+=("$word")
		fi
	done
	[[ ${line[-1]} != --*=* ]] || form=$(_shardnfs_value_of "${line[-1]%%=*}" "$help")

	if [[ $form ]]; then
		_shardnfs_offer_value "$form"
	elif [[ $typed == -* ]]; then
		_shardnfs_offer_matches '^  (--[a-z-]+)' "${help//  -[a-z], /  }"
		[[ ! ${words[0]:-} ]] || _shardnfs_offer_matches "^  ${words[0]} \[(--[a-z]+)\]" "$help"
		[[ ${words[*]} != "tls list" ]] || _shardnfs_offer --json
	else
		case $program in
		*ctl) _shardnfs_after_ctl "${words[@]}" ;;
		*bench) _shardnfs_after_bench "${words[@]}" ;;
		*exportfs) ;;
		*) _shardnfs_offer_paths directory ;;
		esac
	fi
	return 0
}

complete -F _shardnfs shardnfsd shardnfsctl shardnfs-bench shardnfs-exportfs
