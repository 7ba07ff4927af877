//! How `fragsim record` and the layer talk: through files in a private folder.

use crate::Selection;
use fragsim_trace::{Frame, Omission};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::{env, fs, time::Duration};

const LAYER_NAME: &str = "VK_LAYER_FRAGSIM_recorder";
const FOLDER_VARIABLE: &str = "FRAGSIM_RECORDER_FOLDER";
const OUTPUT_VARIABLE: &str = "FRAGSIM_RECORDER_OUTPUT";
/// Where the loader looks for layers, under each of `XDG_DATA_DIRS`.
const LAYERS_FOLDER: &str = "vulkan/explicit_layer.d";
const LIBRARY_FILE: &str = "libfragsim_recorder.so";
const CLOCK_FILE: &str = "libfragsim_clock.so";
const REQUEST_FILE: &str = "request";
const EVENTS_FILE: &str = "events";
const CLAIM_FILE: &str = "claim";

/// What to record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The frames to keep.
    pub selection: Selection,
    /// How far the program's clock moves with each frame. `None` leaves it alone.
    pub clock_step: Option<Duration>,
    /// What ends a frame. `None` is a readback until the program makes a swapchain, and a present
    /// from then on.
    pub frame_end: Option<FrameEnd>,
    /// Whether the program is Zink, which is then offered only extensions that record well.
    pub is_zink: bool,
    /// Whether the program sees all of the device, even what the recorder cannot follow.
    pub offers_everything: bool,
}

/// What ends a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameEnd {
    /// Showing an image in a window.
    Present,
    /// Copying an image towards the host, after drawing.
    Readback,
    /// Any submission that draws.
    Submit,
}

/// What the layer reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// The program has started to use Vulkan.
    Loaded,
    /// It has ended the frame of this number.
    Ended(u32),
    /// A frame is in the file.
    Recorded(FrameSummary),
    /// It waited for its stepped clock, which therefore moved by more than a step in one frame.
    ClockOverran,
    /// The recording cannot go on, for this reason.
    Failed(String),
}

/// What a recorded frame holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrameSummary {
    /// The program's frame number.
    pub number: u32,
    /// How many passes it has.
    pub passes: usize,
    /// How many draws they have.
    pub draws: usize,
    /// The work in it that cannot be replayed.
    pub omissions: Vec<Omission>,
}

impl From<&Frame> for FrameSummary {
    fn from(frame: &Frame) -> Self {
        Self {
            number: frame.number,
            passes: frame.passes().count(),
            draws: frame.passes().map(|pass| pass.draws.len()).sum(),
            omissions: frame.omissions.clone(),
        }
    }
}

/// Either end of the link between the command and the layer.
#[derive(Debug)]
pub struct Channel {
    folder: PathBuf,
    pub(crate) output: PathBuf,
    /// Of the file of events.
    bytes_read: u64,
}

impl Channel {
    /// Puts the layer's shared `library` in an empty `folder`, ready to record into `output`.
    pub fn create(
        folder: &Path,
        library: &[u8],
        request: &Request,
        output: &Path,
    ) -> io::Result<Self> {
        // The program may change its working directory.
        let channel = Self {
            folder: std::path::absolute(folder)?,
            output: std::path::absolute(output)?,
            bytes_read: 0,
        };
        let manifest = format!(
            r#"{{"file_format_version": "1.1.2", "layer": {{
                "name": "{LAYER_NAME}", "type": "GLOBAL", "library_path": "./{LIBRARY_FILE}",
                "api_version": "1.4.0", "implementation_version": "1",
                "description": "Records frames for fragsim",
                "functions": {{"vkNegotiateLoaderLayerInterfaceVersion": "fragsim_negotiate"}}
            }}}}"#
        );
        fs::create_dir_all(folder.join(LAYERS_FOLDER))?;
        fs::write(folder.join(LAYERS_FOLDER).join("fragsim.json"), manifest)?;
        fs::write(channel.library(), library)?;
        fs::write(folder.join(EVENTS_FILE), [])?;
        fs::write(
            folder.join(REQUEST_FILE),
            rmp_serde::to_vec(request).map_err(io::Error::other)?,
        )?;
        Ok(channel)
    }

    /// The variables that make a program load the layer, above any others that it would load.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty());
        let prepend = |first: OsString, rest: Option<OsString>| {
            rest.map_or(first.clone(), |rest| [first, rest].join(":".as_ref()))
        };
        // `VK_LAYER_PATH` replaces the usual places, and older loaders lack `VK_ADD_LAYER_PATH`.
        let search = match set("VK_LAYER_PATH") {
            Some(paths) => {
                ("VK_LAYER_PATH", prepend(self.folder.join(LAYERS_FOLDER).into(), Some(paths)))
            }
            None => {
                let paths = set("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
                ("XDG_DATA_DIRS", prepend(self.folder.clone().into(), Some(paths)))
            }
        };
        vec![
            search,
            ("VK_INSTANCE_LAYERS", prepend(LAYER_NAME.into(), set("VK_INSTANCE_LAYERS"))),
            (FOLDER_VARIABLE, self.folder.clone().into()),
            (OUTPUT_VARIABLE, self.output.clone().into()),
        ]
    }

    /// Puts the stepped clock's shared `library` in the folder, and gives the variable that loads it.
    pub fn preload_clock(&self, library: &[u8]) -> io::Result<(&'static str, OsString)> {
        let path = self.folder.join(CLOCK_FILE);
        fs::write(&path, library)?;
        // Some preloaded libraries, such as the sanitizers', must come first.
        let paths = env::var_os("LD_PRELOAD").into_iter().chain([path.into()]);
        Ok(("LD_PRELOAD", Vec::from_iter(paths).join(":".as_ref())))
    }

    /// What the layer has reported since the last call.
    pub fn events(&mut self) -> io::Result<Vec<Event>> {
        let (mut file, mut bytes) = (fs::File::open(self.folder.join(EVENTS_FILE))?, Vec::new());
        file.seek(io::SeekFrom::Start(self.bytes_read))?;
        file.read_to_end(&mut bytes)?;
        let (start, mut unread, mut events) = (self.bytes_read, &bytes[..], Vec::new());
        while let Ok(event) = rmp_serde::from_read(&mut unread) {
            events.push(event);
            self.bytes_read = start + (bytes.len() - unread.len()) as u64;
        }
        Ok(events)
    }

    /// An entry that the environment of the program's processes has, and that of no others.
    pub fn mark(&self) -> OsString {
        [FOLDER_VARIABLE.as_ref(), self.folder.as_os_str()].join("=".as_ref())
    }

    /// The layer's end.
    pub(crate) fn inherited() -> Option<(Self, Request)> {
        let folder = PathBuf::from(env::var_os(FOLDER_VARIABLE)?);
        let request = rmp_serde::from_slice(&fs::read(folder.join(REQUEST_FILE)).ok()?).ok()?;
        Some((
            Self { folder, output: env::var_os(OUTPUT_VARIABLE)?.into(), bytes_read: 0 },
            request,
        ))
    }

    pub(crate) fn library(&self) -> PathBuf {
        self.folder.join(LAYERS_FOLDER).join(LIBRARY_FILE)
    }

    /// Whether this is the first of the program's processes to ask for the output file.
    pub(crate) fn claim(&self) -> bool {
        fs::File::create_new(self.folder.join(CLAIM_FILE)).is_ok()
    }

    /// A failure to report has nowhere to be reported.
    pub(crate) fn report(&self, event: &Event) {
        let file = fs::File::options().append(true).open(self.folder.join(EVENTS_FILE));
        if let (Ok(mut file), Ok(bytes)) = (file, rmp_serde::to_vec(event)) {
            _ = file.write_all(&bytes);
        }
    }
}
