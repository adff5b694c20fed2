# Sends each command and its exit status to Riffle, in the background.
# The block that `riffle setup bash` writes defines __riffle_hook and sources this file.
#
# Commands are read from the history, because bash has one DEBUG trap and prompts such as
# Starship need it. A command that the history leaves out is therefore never captured.

[[ $- == *i* ]] || return 0

__riffle_newest() {
    HISTTIMEFORMAT='%s ' builtin history 1
}

# Runs first before each prompt.
__riffle_record() {
    local code=$? entry shape='^ *([0-9]+)[* ] ([0-9]+) (.*)$' since=0 previous=
    [[ -n ${__riffle_cwd-} ]] || return "$code"
    [[ ${HISTCONTROL-} == "$__riffle_lenient" ]] && HISTCONTROL=$__riffle_control
    entry=$(__riffle_newest)
    if [[ $__riffle_entry =~ $shape ]]; then
        since=${BASH_REMATCH[2]} previous=${BASH_REMATCH[3]}
    fi
    if [[ $entry != "$__riffle_entry" && $entry =~ $shape ]] && ((BASH_REMATCH[2] >= since)); then
        local number=${BASH_REMATCH[1]} line=${BASH_REMATCH[3]} cwd=$__riffle_cwd
        # Read here: in the background job, a later command's clock could come first.
        local now=${EPOCHREALTIME-}
        if [[ $line == "$previous" && $__riffle_control != "$__riffle_lenient" ]] &&
            [[ $__riffle_control != *erasedups* ]]; then
            builtin history -d "$number"
        fi
        if [[ $line != [[:space:]#]* ]]; then
            line=${line//\\/\\\\} cwd=${cwd//\\/\\\\}
            line=${line//\"/\\\"} cwd=${cwd//\"/\\\"}
            (builtin printf '{"version":1,"session":"%s","time":"%s","status":%d,"cwd":"%s","command":"%s"}' \
                "$RIFFLE_SESSION" "$now" "$code" "$cwd" "$line" |
                __riffle_hook &) >/dev/null 2>&1
        fi
    fi
    __riffle_cwd=
    return "$code"
}

# Runs last before each prompt. Running a failed command again is how a fix is seen, so a
# repeat is let into the history; __riffle_record takes it out again if HISTCONTROL says so.
__riffle_arm() {
    local code=$?
    __riffle_cwd=$PWD
    __riffle_entry=$(__riffle_newest)
    __riffle_control=${HISTCONTROL-}
    __riffle_lenient=${__riffle_control//ignoreboth/ignorespace}
    __riffle_lenient=${__riffle_lenient//ignoredups/}
    HISTCONTROL=$__riffle_lenient
    return "$code"
}

if [[ -z ${__riffle_loaded-} ]]; then
    __riffle_loaded=1
    export RIFFLE_SESSION="bash-$$-$RANDOM$RANDOM"
fi
if [[ ${PROMPT_COMMAND[*]-} != *__riffle_record* ]]; then
    PROMPT_COMMAND=$'__riffle_record\n'${PROMPT_COMMAND-}
    if [[ -n ${PROMPT_COMMAND[1]+set} ]]; then
        PROMPT_COMMAND+=(__riffle_arm)
    else
        PROMPT_COMMAND+=$'\n__riffle_arm'
    fi
fi
