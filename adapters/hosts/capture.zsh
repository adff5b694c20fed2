# Sends each command and its exit status to Riffle, in the background, and shows a known fix.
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
    local payload hints
    builtin printf -v payload '{"version":1,"session":"%s","time":"%s","status":%d,"cwd":"%s","command":"%s"}' \
        "$RIFFLE_SESSION" "$now" "$code" "$cwd" "$line"
    if zmodload -e zsh/zle && [[ -o zle ]]; then
        exec {hints}< <(__riffle_send)
        zle -F $hints __riffle_on_hint
    else
        (hints=$(__riffle_send) && [[ -n $hints ]] && builtin print -ru2 -- $'\n'$hints &!)
    fi
}

__riffle_send() {
    # A shell that is still open after `--remove` or `uninstall` reports no more.
    [[ -z $__riffle_startup || -r $__riffle_startup && $(<$__riffle_startup) == *__riffle_hook* ]] ||
        return 0
    builtin print -rn -- $payload | RIFFLE_HOOK_WAIT=${RIFFLE_HOOK_WAIT-2} __riffle_hook 2>/dev/null
}

# The line editor calls this when the hook has answered, and then draws the prompt again.
__riffle_on_hint() {
    emulate -L zsh
    local hints=$1 hint
    builtin read -ru $hints hint
    zle -F $hints
    exec {hints}<&-
    if [[ -n $hint ]]; then
        zle -I
        builtin print -r -- $'\e[0;2m'$hint$'\e[0m'
    fi
}

if [[ -z ${__riffle_loaded-} ]]; then
    typeset -g __riffle_loaded=1
    export RIFFLE_SESSION="zsh-$$-$RANDOM$RANDOM"
fi
typeset -g __riffle_startup=${funcfiletrace[1]%:*}
[[ $__riffle_startup == /* && -f $__riffle_startup ]] || __riffle_startup=
zmodload zsh/datetime 2>/dev/null
autoload -Uz add-zsh-hook
add-zsh-hook preexec __riffle_arm
add-zsh-hook precmd __riffle_record
