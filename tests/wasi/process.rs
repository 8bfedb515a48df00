//! Arguments, environment, clocks, randomness, standard streams and exit.

use std::fs::{self, File};
use std::time::{Duration, Instant, SystemTime};

use opforge::wasi::{Exit, Wasi};
use opforge::{Config, Trap};

use crate::guest::{Guest, MEMORY_BYTES, NONBLOCK, OUT, ROOT, errno, functions};

const REALTIME: u64 = 0;
const MONOTONIC: u64 = 1;

/// The strings that `KIND_sizes_get` and `KIND_get` give.
fn strings(guest: &mut Guest, kind: &str) -> Vec<String> {
    guest.succeed(&format!("{kind}_sizes_get"), &[OUT, OUT + 4]);
    let (count, bytes) = (guest.number(OUT, 4), guest.number(OUT + 4, 4));
    // The text ends where memory does, so a size that is too small is a fault.
    guest.succeed(&format!("{kind}_get"), &[OUT, MEMORY_BYTES - bytes]);
    let string = |index| {
        let at = guest.number(OUT + 4 * index, 4) as usize;
        let text = std::ffi::CStr::from_bytes_until_nul(&guest.memory()[at..]).unwrap();
        text.to_str().unwrap().to_owned()
    };
    (0..count).map(string).collect()
}

#[test]
fn arguments_and_variables_arrive_as_given() {
    let mut wasi = Wasi::new();
    wasi.arg("prog").arg("").arg("naïve text");
    wasi.env("A", "old").env("AB", "x=y").env("A", "new");
    let mut guest = Guest::new(wasi);
    assert_eq!(strings(&mut guest, "args"), ["prog", "", "naïve text"]);
    assert_eq!(strings(&mut guest, "environ"), ["AB=x=y", "A=new"]);
}

#[test]
fn a_guest_starts_with_no_variables_and_no_directories() {
    let mut guest = Guest::new(Wasi::new());
    assert_eq!(strings(&mut guest, "environ"), [""; 0]);
    assert_eq!(guest.call("fd_prestat_get", &[ROOT, OUT]), errno::BADF);
    assert_eq!(guest.open("Cargo.toml", 0, 0), Err(errno::BADF));
}

#[test]
fn standard_streams_go_where_the_embedder_says() {
    let folder = tempfile::tempdir().unwrap();
    let (out, err) = (folder.path().join("out"), folder.path().join("err"));
    let mut wasi = Wasi::new();
    wasi.stdin(&b"typed in"[..]);
    wasi.stdout(File::create(&out).unwrap());
    wasi.stderr(File::create(&err).unwrap());
    let mut guest = Guest::new(wasi);

    assert_eq!(guest.read(0, 5).unwrap(), "typed");
    assert_eq!(guest.read(0, 50).unwrap(), " in");
    assert_eq!(guest.read(0, 50).unwrap(), "");
    let pieces = [guest.put("one, "), guest.put(""), guest.put("two")];
    let [at, count] = guest.vectors(&pieces);
    guest.succeed("fd_write", &[1, at, count, OUT]);
    assert_eq!(guest.number(OUT, 4), 8);
    assert_eq!(guest.write(2, "oops"), errno::SUCCESS);
    assert_eq!(fs::read_to_string(out).unwrap(), "one, two");
    assert_eq!(fs::read_to_string(err).unwrap(), "oops");

    assert_eq!(guest.write(0, "x"), errno::BADF);
    assert_eq!(guest.read(1, 1), Err(errno::BADF));
    assert_eq!(guest.call("fd_seek", &[1, 0, 0, OUT]), errno::SPIPE);
}

#[test]
fn a_read_from_a_stream_reaches_every_buffer() {
    let mut wasi = Wasi::new();
    wasi.stdin(&b"typed in"[..]);
    let mut guest = Guest::new(wasi);
    let buffers = [guest.put(".."), guest.put("....")];
    let [at, count] = guest.vectors(&buffers);
    guest.succeed("fd_read", &[0, at, count, OUT]);
    assert_eq!(guest.number(OUT, 4), 6);
    assert_eq!(
        buffers.map(|[at, len]| guest.bytes(at, len)),
        [&b"ty"[..], b"ped "]
    );
    assert_eq!(guest.read(0, 50).unwrap(), "in");
}

#[test]
fn streams_and_directories_keep_the_flags_that_they_are_given() {
    let folder = tempfile::tempdir().unwrap();
    let mut guest = Guest::inside(folder.path());
    for fd in [0, 1, 2, ROOT] {
        for flags in [NONBLOCK, 0] {
            guest.succeed("fd_fdstat_set_flags", &[fd, flags]);
            assert_eq!(guest.fdstat(fd)[0], flags);
        }
    }
}

#[test]
fn exit_ends_the_call_with_its_status() {
    let error = Guest::new(Wasi::new())
        .try_call("proc_exit", &[7])
        .unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&Exit(7)));
}

fn time(guest: &mut Guest, clock: u64) -> Duration {
    guest.succeed("clock_time_get", &[clock, 0, OUT]);
    Duration::from_nanos(guest.number(OUT, 8))
}

#[test]
fn the_real_time_clock_is_the_hosts() {
    let mut guest = Guest::new(Wasi::new());
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap();
    let (before, seen, after) = (now(), time(&mut guest, REALTIME), now());
    assert!((before..=after).contains(&seen));
    guest.succeed("clock_res_get", &[REALTIME, OUT]);
    assert_eq!(guest.number(OUT, 8), 1000);
    assert_eq!(guest.call("clock_time_get", &[4, 0, OUT]), errno::INVAL);
}

#[test]
fn polling_sleeps_until_the_earliest_clock() {
    let mut guest = Guest::new(Wasi::new());
    let pause = Duration::from_millis(20);
    let subscription = |tag, wait: Duration| [tag, 0, MONOTONIC, wait.as_nanos() as u64, 0, 0];
    let both = [
        subscription(11, Duration::from_secs(600)),
        subscription(22, pause),
    ];
    let bytes = both
        .as_flattened()
        .iter()
        .flat_map(|word| word.to_le_bytes());
    let [subscriptions, _] = guest.put(bytes.collect::<Vec<_>>());
    let [events, _] = guest.put([0xff; 64]);

    let (host_start, guest_start) = (Instant::now(), time(&mut guest, MONOTONIC));
    guest.succeed("poll_oneoff", &[subscriptions, events, 2, OUT]);
    assert!(host_start.elapsed() >= pause);
    assert_eq!(guest.number(OUT, 4), 1);
    assert_eq!(guest.number(events, 8), 22);
    assert_eq!(guest.number(events + 8, 2), 0);
    assert!(time(&mut guest, MONOTONIC) - guest_start >= pause);
    assert_eq!(
        guest.call("poll_oneoff", &[subscriptions, events, 0, OUT]),
        errno::INVAL
    );
}

#[test]
fn random_bytes_fill_the_buffer_and_no_more() {
    let mut guest = Guest::new(Wasi::new());
    guest.succeed("random_get", &[100, 32]);
    guest.succeed("random_get", &[200, 32]);
    assert_ne!(guest.bytes(100, 32), guest.bytes(200, 32));
    assert_eq!([guest.number(92, 8), guest.number(132, 8)], [0, 0]);
}

#[test]
fn a_short_read_pays_only_for_what_it_read() {
    let mut wasi = Wasi::new();
    wasi.stdin(&b"abc"[..]);
    let mut guest = Guest::with_config(wasi, &Config::new().fuel(500));
    assert_eq!(guest.read(0, 50_000).unwrap(), "abc");
}

#[test]
fn a_short_write_pays_only_for_what_it_wrote() {
    let mut wasi = Wasi::new();
    wasi.stdout(std::io::Cursor::new([0; 3]));
    let mut guest = Guest::with_config(wasi, &Config::new().fuel(500));
    assert_eq!(guest.write(1, &"x".repeat(50_000)), errno::SUCCESS);
    assert_eq!(guest.number(OUT, 4), 3);
}

#[test]
fn a_call_pays_fuel_for_the_bytes_that_it_moves() {
    let mut guest = Guest::with_config(Wasi::new(), &Config::new().fuel(500));
    guest.succeed("random_get", &[0, 64]);
    let error = guest
        .try_call("random_get", &[0, MEMORY_BYTES])
        .unwrap_err();
    assert_eq!(error.trap(), Some(&Trap::OutOfFuel));

    let mut wasi = Wasi::new();
    wasi.stdout(std::io::sink());
    let mut guest = Guest::with_config(wasi, &Config::new().fuel(500));
    let [at, count] = guest.vectors(&[[0, MEMORY_BYTES]]);
    let error = guest
        .try_call("fd_write", &[1, at, count, OUT])
        .unwrap_err();
    assert_eq!(error.trap(), Some(&Trap::OutOfFuel));
}

#[test]
fn what_has_nothing_behind_it_says_so() {
    let mut guest = Guest::new(Wasi::new());
    assert_eq!(guest.call("proc_raise", &[9]), errno::NOSYS);
    for name in ["sock_accept", "sock_recv", "sock_send", "sock_shutdown"] {
        assert_eq!(guest.call(name, &[1]), errno::NOTSOCK, "{name}");
        assert_eq!(guest.call(name, &[9]), errno::BADF, "{name}");
    }
}

#[test]
fn a_pointer_outside_memory_is_a_fault() {
    let mut wasi = Wasi::new();
    wasi.arg("prog");
    let mut guest = Guest::new(wasi);
    let (last, top) = (MEMORY_BYTES - 1, u64::from(u32::MAX));
    let [stray, _] = guest.vectors(&[[last, 2]]);
    let calls: [(&str, &[u64]); 8] = [
        ("args_sizes_get", &[last, OUT]),
        ("args_get", &[OUT, top]),
        ("clock_time_get", &[REALTIME, 0, last]),
        ("random_get", &[last, 2]),
        ("random_get", &[top, top]),
        ("fd_write", &[1, last, 1, OUT]),
        ("fd_write", &[1, stray, 1, OUT]),
        ("poll_oneoff", &[last, OUT, 1, OUT]),
    ];
    for (name, arguments) in calls {
        assert_eq!(
            guest.call(name, arguments),
            errno::FAULT,
            "{name}{arguments:?}"
        );
    }
}

#[test]
fn extreme_arguments_get_an_errno() {
    const EXTREMES: [u64; 8] = [0, 1, ROOT, 4, MEMORY_BYTES - 1, 1 << 31, 1 << 63, u64::MAX];
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), "text").unwrap();
    // One never returns, and the other may rightly sleep for centuries.
    for (name, parameters) in functions().filter(|(n, _)| !["proc_exit", "poll_oneoff"].contains(n))
    {
        let mut wasi = Wasi::new();
        wasi.stdin(std::io::empty())
            .stdout(std::io::sink())
            .stderr(std::io::sink());
        wasi.dir(folder.path(), ".").unwrap();
        let mut guest = Guest::new(wasi);
        assert_eq!(guest.open("file", 0, crate::guest::READ), Ok(4));
        for round in 0..500_u64 {
            let choices = round.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
            let pick = |position| EXTREMES[(choices >> (3 * position)) as usize % 8];
            let arguments: Vec<_> = (0..parameters.len()).map(pick).collect();
            let errno = guest.call(name, &arguments);
            assert!(
                errno <= errno::NOTCAPABLE,
                "{name}{arguments:?} gave {errno}"
            );
        }
    }
}
