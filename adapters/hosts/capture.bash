# Sends each command and its exit status to Riffle, in the background, and shows a known fix.
# The block that `riffle setup bash` writes defines __riffle_hook and sources this file.
#
# Commands are read from the history, because bash has one DEBUG trap and other tools need it.
# A command that the history leaves out is therefore never captured.
#
# __riffle_record must run before any other prompt code, which may lose the exit status or read
# another terminal's history. So at each prompt it moves itself to the front. This file must
# also parse in bash 3.2, which macOS ships.

[[ $- == *i* ]] || return 0

# How PROMPT_COMMAND calls it. A child shell that inherits the variable and lacks the function
# only passes the status on.
__riffle_call='${__riffle_function-eval (exit $?)}'
__riffle_function=__riffle_record
export -n __riffle_function

__riffle_record() {
    local code=$? statuses=("${PIPESTATUS[@]}") count='\#' line=${__riffle_picked-}
    local lines=${BASH_LINENO[${#BASH_LINENO[@]} - 1]} IFS=$' \t\n'
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
        count=${count@P}
    else
        count=$(builtin history 1)
    fi
    if [[ -z ${__riffle_cwd-} || -n $line || $count != "${__riffle_count-}" ]]; then
        if [[ -n $line ]]; then
            __riffle_send "${__bp_last_ret_value-$code}"
        elif [[ -n ${__riffle_cwd-} ]] && __riffle_is_first && __riffle_read_line; then
            __riffle_send "$code"
        elif [[ -z ${__riffle_count-} && $count == 1 ]]; then
            count= # bash 5.3 gives 1 both before the first command and after it
        fi
        # Starship and other prompts look here for the statuses that this function overwrites.
        __riffle_has_preexec || BP_PIPESTATUS=("${statuses[@]}")
        __riffle_newest=$(HISTTIMEFORMAT='%s ' builtin history 1)
        ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) || count=$(builtin history 1)
        [[ -z ${__riffle_cwd-} || ${HISTCONTROL-} == "$__riffle_control" ]] || __riffle_unique=
        __riffle_allow_repeats
        __riffle_go_first
    fi
    __riffle_cwd=$PWD __riffle_count=$count __riffle_picked= __riffle_lines=$lines
    return "$code"
}

# Sets `line` to the command that has just run, or fails if the history left it out.
__riffle_read_line() {
    local entry number before
    entry=$(HISTTIMEFORMAT='%s ' builtin history 1)
    line=${entry#"${entry%%[0-9]*}"}
    number=${line%%[!0-9]*}
    line=${line#"$number"[* ] * }
    # `fc` skips the newest entry only if the last line that was typed made it. Otherwise that
    # entry is an old one, or another terminal's. It cannot tell for the first entry of all, or
    # for a command of several lines.
    before=$(builtin fc -l -1 2>/dev/null)
    if [[ -n $before && ${before%%[!0-9]*} != "$number" ]]; then
        if [[ -n ${__riffle_unique-} && ${before#*$'\t'?} == "$line" ]]; then
            builtin history -d "$number"
        fi
    elif [[ $entry == "$__riffle_newest" ]]; then
        return 1
    elif ((number > 1 && lines <= __riffle_lines + 1)); then
        return 1
    fi
    [[ -n $number ]]
}

__riffle_send() {
    [[ $line != [[:space:]#]* ]] || return 0
    # The clock is read here: in the background job, a later command's could come first.
    local cwd=$__riffle_cwd now=${EPOCHREALTIME-}
    line=${line//\\/\\\\} cwd=${cwd//\\/\\\\}
    line=${line//\"/\\\"} cwd=${cwd//\"/\\\"}
    (
        {
            # A shell that is still open after `--remove` or `uninstall` reports no more.
            [[ -z $__riffle_startup || $(<"$__riffle_startup") == *__riffle_hook* ]] || exit
            hint=$(
                builtin printf '{"version":1,"session":"%s","time":"%s","status":%d,"cwd":"%s","command":"%s"}' \
                    "$RIFFLE_SESSION" "$now" "$1" "$cwd" "$line" |
                    RIFFLE_HOOK_WAIT=${RIFFLE_HOOK_WAIT-2} __riffle_hook 9>&-
            )
            [[ -z $hint ]] || __riffle_show "$hint" >&9
        } &
    ) 9>&2 >/dev/null 2>&1
}

# By now the prompt may be drawn and partly typed into, so the line is inserted above it.
__riffle_show() {
    local hint=$1 width=${COLUMNS:-80} groups above=${PS1//\\n/$'\n'}
    if [[ ! -t 1 || ${TERM:-dumb} == dumb ]]; then
        builtin printf '\n%s\n' "$hint"
        return
    fi
    groups=($(command ps -o pgid= -o tpgid= -p $$))
    [[ ${groups[0]-} == "${groups[1]-}" ]] || return 0 # another program has the terminal
    ((${#hint} < width)) || hint=${hint:0:width-2}…
    above=${above//[!$'\n']/}
    [[ $(command stty -a <&9) == *-icanon* ]] || above= # Readline has not drawn the prompt yet
    # Make room at the bottom; save the cursor; go up; insert a line; go back, one line lower.
    builtin printf '\033D\033M\0337%s\033[L\r\033[?7l\033[0;2m%s\033[0m\033[?7h\0338\033D' \
        "${above//$'\n'/$'\033[A'}" "$hint"
}

# Running a failed command again is how a fix is seen, so a repeat is let into the history.
# __riffle_read_line takes it out again, before any prompt code can save it.
__riffle_allow_repeats() {
    local lenient=${HISTCONTROL-}
    lenient=${lenient//ignoreboth/ignorespace}
    lenient=${lenient//ignoredups/}
    if [[ $lenient != "${HISTCONTROL-}" ]]; then
        HISTCONTROL=$lenient __riffle_unique=1
    fi
    # What bash-preexec is about to make of it is no change by the person.
    __riffle_has_preexec && [[ -z ${__riffle_cwd-} ]] && lenient=${lenient//ignorespace/}
    __riffle_control=$lenient
}

# bash-preexec keeps the front for itself, and gives each of its functions the true status.
__riffle_has_preexec() {
    [[ ${PROMPT_COMMAND[*]-} == *__bp_precmd_invoke_cmd* || ${PROMPT_COMMAND[*]-} == *__bp_install* ]]
}

__riffle_is_first() {
    if __riffle_has_preexec; then
        [[ ${precmd_functions[0]-} == __riffle_record ]]
    else
        [[ ${PROMPT_COMMAND-} == "$__riffle_call"* ]] || ((__riffle_rescued))
    fi
}

__riffle_go_first() {
    if [[ -n ${__riffle_rescue-} ]]; then
        PS0=${PS0-} PS0=${PS0//"$__riffle_fallback"/}
        [[ -z ${PROMPT_COMMAND[99]-} ]] || unset 'PROMPT_COMMAND[99]'
        __riffle_rescue= __riffle_rescued=0
    fi
    if __riffle_is_first; then
        return
    elif __riffle_has_preexec; then
        precmd_functions=(__riffle_record ${precmd_functions[@]+"${precmd_functions[@]}"})
        preexec_functions+=(__riffle_preexec)
    else
        __riffle_prepend
    fi
}

__riffle_prepend() {
    local others=${PROMPT_COMMAND-}
    others=${others//"$__riffle_call;"/}
    PROMPT_COMMAND=$__riffle_call${others:+;$others}
}

# atuin runs a command that was picked from its list by itself, and bash does not count it.
__riffle_preexec() {
    [[ ${FUNCNAME[1]-} != __atuin* ]] || __riffle_picked=$1
}

# Runs once, if a later line of .bashrc assigned to PROMPT_COMMAND and so dropped the call.
__riffle_come_back() {
    local code=$?
    __riffle_rescued=1 __riffle_cwd=$__riffle_first_cwd __riffle_newest= __riffle_lines=0
    __riffle_control=${HISTCONTROL-} __riffle_count=
    (exit "$code")
    __riffle_record
}

if [[ -z ${__riffle_loaded-} ]]; then
    __riffle_loaded=1
    export -n __riffle_loaded
    export RIFFLE_SESSION="bash-$$-$RANDOM$RANDOM"
fi
__riffle_startup=${BASH_SOURCE[1]-}
[[ $__riffle_startup == /* && -f $__riffle_startup ]] || __riffle_startup=
__riffle_cwd= __riffle_first_cwd=$PWD __riffle_rescued=0
__riffle_prepend
# Since 5.1 PROMPT_COMMAND can be a list, each element of which gets the true status. PS0 is
# expanded before each command: this adds an element, and prints nothing. The first prompt that
# reaches __riffle_record takes it out again.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)) && shopt -q promptvars; then
    __riffle_rescue=__riffle_come_back
    __riffle_fallback='${__riffle_rescue:+${__riffle_rescue#${PROMPT_COMMAND[99]:=$__riffle_rescue}}}'
    PS0=${PS0-}$__riffle_fallback
fi
