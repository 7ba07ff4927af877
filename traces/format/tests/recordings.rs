//! Recordings read back as they were written, and no damage goes unnoticed.

use fragsim_format::{Cause, Error, Reader, Writer, finish, limits};
use fragsim_trace::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::{TempDir, tempdir};

/// Bits that a careless encoding changes: signalling and quiet NaNs, −0 and a denormal.
const AWKWARD: [u32; 4] = [0x7f80_0001, 0xffff_ffff, 0x8000_0000, 1];

/// Bytes that do not compress.
fn noise(length: usize, seed: u8) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(&[seed]).finalize_xof().fill(&mut bytes);
    bytes
}

fn frame(number: u32, shared_bytes: usize) -> Frame {
    let mut frame = Frame { number, recorded: true, device: Some("é".into()), ..Frame::default() };
    frame.add_buffer(noise(shared_bytes, 0).into());
    frame.add_buffer(Vec::new().into());
    let target = frame.add_image(Image::target(Format::RGBA8, [2, 2], 1));
    let shader = frame.add_shader(Shader {
        name: "plain".into(),
        spirv: Arc::new(vec![0x0723_0203, 1, 2]),
        entry_point: "main".into(),
        specialization: vec![(3, 4)],
        defines: Vec::new(),
    });
    frame.commands.push(Command::Pass(Pass {
        size: [2, 2],
        samples: 1,
        colors: vec![Attachment::new(target, Some(AWKWARD.map(f32::from_bits)))],
        draws: vec![Draw::new(Geometry::default(), shader, shader, [2, 2])],
        ..Pass::default()
    }));
    frame.picture = Some(target.into());
    let bytes = Some(Arc::new(noise(16, number as u8)));
    frame.reference = Some(Image { bytes, ..frame.images[0].clone() });
    frame.omissions.push(Omission { place: "dispatch 0".into(), cause: "compute".into() });
    frame
}

/// A finished recording of frames 5, 6 and 9, and the file's length after each.
fn recording(shared_bytes: usize) -> (TempDir, PathBuf, [usize; 3]) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("three.ftrace");
    let mut writer = Writer::create(&path).unwrap();
    let ends = [5, 6, 9].map(|number| {
        writer.add(&frame(number, shared_bytes)).unwrap();
        fs::metadata(&path).unwrap().len() as usize
    });
    writer.finish().unwrap();
    (folder, path, ends)
}

fn read_all(path: &Path) -> Result<Vec<Frame>, Error> {
    let reader = Reader::open(path)?;
    (0..reader.numbers().len()).map(|index| reader.frame(index)).collect()
}

#[test]
fn any_frame_reads_back_alone_with_the_bits_of_its_floats() {
    let (_folder, path, _) = recording(100);
    let reader = Reader::open(&path).unwrap();
    assert_eq!((reader.numbers(), reader.is_cut_short()), (&[5, 6, 9][..], false));
    for (index, number) in [(2, 9), (0, 5), (1, 6)] {
        let read = reader.frame(index).unwrap();
        assert_eq!(format!("{read:?}"), format!("{:?}", frame(number, 100)));
        let clear = read.passes().next().unwrap().colors[0].clear;
        assert_eq!(clear.unwrap().map(f32::to_bits), AWKWARD);
    }
}

#[test]
fn frames_share_their_data_on_disk_and_in_memory() {
    let (_folder, path, ends) = recording(100_000);
    assert!(ends[0] > 100_000 && ends[2] < 105_000, "{ends:?}");
    let frames = read_all(&path).unwrap();
    assert!(Arc::ptr_eq(&frames[0].buffers[0].bytes, &frames[2].buffers[0].bytes));
}

#[test]
fn a_file_cut_anywhere_keeps_its_complete_frames_and_can_be_finished() {
    let (_folder, path, ends) = recording(10);
    let whole = fs::read(&path).unwrap();
    for length in 0..whole.len() {
        fs::write(&path, &whole[..length]).unwrap();
        let kept = &[5, 6, 9][..ends.iter().filter(|&&end| end <= length).count()];
        if kept.is_empty() {
            assert!(matches!(read_all(&path), Err(Error { cause: Cause::Truncated, .. })));
            continue;
        }
        assert!(Reader::open(&path).unwrap().is_cut_short());
        assert_eq!(read_all(&path).unwrap().len(), kept.len());
        assert_eq!(finish(&path).unwrap(), kept);
        let reader = Reader::open(&path).unwrap();
        assert_eq!((reader.numbers(), reader.is_cut_short()), (kept, false));
    }
    assert_eq!(fs::read(&path).unwrap(), whole);
}

#[test]
fn zeros_after_the_last_written_frame_lose_none() {
    let (_folder, path, ends) = recording(10);
    fs::write(&path, [&fs::read(&path).unwrap()[..ends[1]], &[0; 4096]].concat()).unwrap();
    assert!(Reader::open(&path).unwrap().is_cut_short());
    assert_eq!(read_all(&path).unwrap().len(), 2);
}

#[test]
fn a_change_to_any_byte_is_noticed() {
    let (_folder, path, _) = recording(10);
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 0x40;
        fs::write(&path, changed).unwrap();
        let message = read_all(&path).expect_err(&format!("byte {at}")).to_string();
        let cause = match at {
            0..8 => "not an .ftrace recording",
            8..12 => "needs a newer fragsim",
            _ => "is damaged at byte",
        };
        assert!(message.contains("three.ftrace") && message.contains(cause), "{at}: {message}");
    }
}

#[test]
fn the_writer_refuses_what_would_not_read_and_goes_on() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("refused.ftrace");
    let mut writer = Writer::create(&path).unwrap();
    writer.add(&frame(3, 10)).unwrap();
    let huge = Image::target(Format::RGBA32_FLOAT, [16_384; 2], 1);
    let mut too_large = frame(4, 10);
    too_large.images.extend([huge.clone(), huge]);
    for (refused, cause) in [
        (frame(3, 10), "numbers must rise"),
        (Frame { shaders: Vec::new(), ..frame(4, 10) }, "there is no shader 0"),
        (too_large, "pass the limit"),
    ] {
        let message = writer.add(&refused).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    writer.add(&frame(4, 10)).unwrap();
    assert_eq!(read_all(&path).unwrap().len(), 2);
}

/// A chunk as the book lays it out, which may lie about the size of its contents.
fn chunk(kind: &[u8], contents: &[u8], stated_bytes: Option<u64>) -> Vec<u8> {
    let stored = zstd::encode_all(contents, 1).unwrap();
    let mut bytes = [kind, &[0; 4], &(stored.len() as u64).to_le_bytes()].concat();
    bytes.extend(stated_bytes.unwrap_or(contents.len() as u64).to_le_bytes());
    bytes.extend(crc32fast::hash(&stored).to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    [bytes, stored].concat()
}

#[test]
fn a_file_written_from_the_book_reads_and_is_held_to_the_limits() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("foreign.ftrace");
    let read = |data_bytes, description: &[u8], description_bytes| {
        let data = chunk(b"DATA", b"abc", data_bytes);
        let frame = chunk(b"FRAM", description, description_bytes);
        fs::write(&path, [&b"\x89FTRACE\n\x01\0\0\0"[..], &data, &frame].concat()).unwrap();
        read_all(&path).map_err(|error| error.to_string())
    };
    let fields =
        b"\xa7buffers\x91\x0c\xa6images\x90\xa7shaders\x90\xa8commands\x90\xa9omissions\x90";
    let plain = [b"\x85", &fields[..]].concat();
    assert_eq!(*read(None, &plain, None).unwrap()[0].buffers[0].bytes, b"abc");

    let misspelt = [b"\x86", &fields[..], b"\xa6pictur\xc0"].concat();
    let deep = [b"\x81\xa1x", &[0x91; 100_000][..]].concat();
    for (refused, cause) in [
        (read(Some(u64::MAX), &plain, None), "pass the limit"),
        (read(None, &plain, Some(limits::DESCRIPTION_BYTES + 1)), "pass the limit"),
        (read(Some(2), &plain, None), "stated size"),
        (read(None, &misspelt, None), "unknown field `pictur`"),
        (read(None, &deep, None), "malformed"),
        (read(None, b"\x81\xa7buffers\xdd\xff\xff\xff\xff", None), "malformed"),
    ] {
        let message = refused.unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}
