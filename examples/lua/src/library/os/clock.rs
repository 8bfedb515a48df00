//! The system's clocks and time zone.

/// How local time stands to UTC at some moment.
pub struct Zone {
    pub offset: i64,
    pub is_summer: bool,
    pub name: String,
}

impl Zone {
    pub fn utc() -> Self {
        Self {
            offset: 0,
            is_summer: false,
            name: "GMT".into(),
        }
    }

    #[cfg(unix)]
    pub fn local(time: i64) -> Option<Self> {
        // SAFETY: a `tm` can be zero, and once it has been filled its zone is a C string.
        unsafe {
            let mut parts: libc::tm = std::mem::zeroed();
            libc::localtime_r(&(time as libc::time_t), &mut parts).as_ref()?;
            let name = std::ffi::CStr::from_ptr(parts.tm_zone)
                .to_string_lossy()
                .into_owned();
            Some(Self {
                offset: parts.tm_gmtoff as _,
                is_summer: parts.tm_isdst > 0,
                name,
            })
        }
    }

    #[cfg(windows)]
    pub fn local(time: i64) -> Option<Self> {
        let time = jiff::Timestamp::from_second(time).ok()?;
        let zone = jiff::tz::TimeZone::system();
        let found = zone.to_offset_info(time);
        Some(Self {
            offset: found.offset().seconds().into(),
            is_summer: found.dst().is_dst(),
            name: found.abbreviation().into(),
        })
    }

    #[cfg(not(any(unix, windows)))]
    pub fn local(_: i64) -> Option<Self> {
        Some(Self::utc())
    }
}

/// The seconds since 1970. Bare WebAssembly has no clock.
pub fn now() -> Option<f64> {
    let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
    has_clock.then(|| {
        std::time::UNIX_EPOCH
            .elapsed()
            .map_or(0.0, |time| time.as_secs_f64())
    })
}

#[cfg(unix)]
pub fn processor_seconds() -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    (time.tv_sec as f64 * 1e6 + (time.tv_nsec / 1000) as f64) / 1e6
}

/// The time since it was first asked for, much as C's `clock` on Windows.
#[cfg(not(unix))]
pub fn processor_seconds() -> f64 {
    static START: std::sync::OnceLock<f64> = std::sync::OnceLock::new();
    now().map_or(0.0, |now| now - START.get_or_init(|| now))
}
