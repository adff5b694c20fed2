# Sends each command and its exit status to Riffle, in the background.
# The block that `riffle setup zsh` writes defines __riffle_hook and sources this file.

[[ -o interactive ]] || return 0

__riffle_arm() {
    typeset -g __riffle_line=$1 __riffle_cwd=$PWD
}

__riffle_record() {
    local code=$?
    emulate -L zsh
    local line=${__riffle_line-} cwd=${__riffle_cwd-}
    # Read here: in the background job, a later command's clock could come first.
    local now=${EPOCHREALTIME-}
    typeset -g __riffle_line=
    [[ -n $line && $line != [[:space:]\#]* ]] || return 0
    line=${line//\\/\\\\} cwd=${cwd//\\/\\\\}
    line=${line//\"/\\\"} cwd=${cwd//\"/\\\"}
    (builtin printf '{"version":1,"session":"%s","time":"%s","status":%d,"cwd":"%s","command":"%s"}' \
        "$RIFFLE_SESSION" "$now" "$code" "$cwd" "$line" |
        __riffle_hook &!) >/dev/null 2>&1
}

if [[ -z ${__riffle_loaded-} ]]; then
    typeset -g __riffle_loaded=1
    export RIFFLE_SESSION="zsh-$$-$RANDOM$RANDOM"
fi
zmodload zsh/datetime 2>/dev/null
autoload -Uz add-zsh-hook
add-zsh-hook preexec __riffle_arm
add-zsh-hook precmd __riffle_record
