#!/usr/bin/env bash
# Records and replays real programs, and prints the book's table of how close they come to the
# driver's pictures. It fails if a program cannot be recorded, or replayed with nothing left out.
#
# Usage: programs.sh FOLDER [PATTERN]
# PATTERN is a regular expression that picks rows by name. The recordings stay in FOLDER; they hold
# the programs' assets, and so carry their licences. It needs fragsim on the PATH and Debian's xvfb,
# jq, vulkan-tools, mesa-utils, glmark2-x11, apitrace, gfxreconstruct, openarena, supertuxkart and
# neverball.
set -euo pipefail
folder=${1:?usage: programs.sh FOLDER [PATTERN]} pattern=${2:-.}
mkdir -p "$folder"
cd "$folder"

# The games keep their settings apart from the user's.
settings=$(mktemp -d)
trap 'rm -rf "$settings"' EXIT
export HOME=$settings PATH=$PATH:/usr/games SDL_AUDIODRIVER=dummy ALSOFT_DRIVERS=null
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME WAYLAND_DISPLAY

on_screen() {
    xvfb-run --auto-servernum --server-args "-screen 0 1920x1080x24 -noreset" "$@" >log 2>&1 ||
        { tail log >&2; exit 1; }
}

# Takes the row's name, its size, and the arguments of `fragsim record`.
row() {
    [[ $1 =~ $pattern ]] || return 0
    local recording=${1//[^[:alnum:]]/-}-$2.ftrace
    on_screen fragsim record --out "$recording" "${@:3}"
    fragsim run "$recording" --json --set texture.lod_rule=Exact |
        jq --raw-output --arg row "| $1 | ${2/x/×} |" '
        [.frames[] | .against_reference // error("a frame lacks the picture of the driver")
            | .psnr_decibels | numbers] | min
        | "\($row) \(if . then . * 10 | floor / 10 else "identical" end) |"'
}

echo "| Program | Size | Lowest PSNR of 3 frames, dB |"
echo "|---|---|---|"
cube=(vkcube --width 320 --height 240 --c 8)
row vkcube 320x240 --frames 2..5 -- "${cube[@]}"
row glxgears 300x300 --frames 2..5 --gl -- glxgears

VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct GFXRECON_CAPTURE_FILE=cube.gfxr \
    GFXRECON_CAPTURE_FILE_TIMESTAMP=false on_screen "${cube[@]}"
row "GFXReconstruct replay of vkcube" 320x240 --frames 2..5 -- gfxrecon-replay --wsi xlib cube.gfxr
on_screen apitrace trace -o shadow.trace glmark2 -s 320x240 -b shadow:nframes=8
row "apitrace replay of glmark2 shadow" 320x240 --frames 2..5 --gl -- glretrace -b shadow.trace

for scene in buffer build bump clear conditionals desktop effect2d function ideas jellyfish loop \
    pulsar refract shading shadow terrain texture; do
    row "glmark2 $scene" 800x600 --frames 2..5 --gl -- glmark2 -b "$scene"
done

for renderer in opengl1 opengl2; do
    row "OpenArena $renderer" 640x480 --frames 100..103 --gl -- openarena \
        +set net_enabled 0 +set cl_motd 0 +set s_initsound 0 +set com_introplayed 1 \
        +set com_abnormalExit 0 +set com_hunkMegs 256 +set r_fullscreen 0 +set r_mode -1 \
        +set r_customwidth 640 +set r_customheight 480 +set cl_renderer "$renderer" \
        +set timedemo 1 +set nextdemo quit +demo demo088-test1
done
row "SuperTuxKart on Vulkan" 640x480 --frames 60..63 -- supertuxkart --render-driver=vulkan \
    --windowed --screensize=640x480 --no-sound --no-start-screen --track=lighthouse \
    --numkarts=4 --seed=1 --xmas=2 --profile-time=60

mkdir -p "$HOME/.neverball"
for anisotropy in 8 0; do
    echo "aniso $anisotropy" >"$HOME/.neverball/neverballrc"
    row "Neverball, anisotropy $anisotropy" 800x600 --frames 10..13 --gl -- neverball
done
