//! NVRTC and hipRTC, which have the same interface under two prefixes.

use anyhow::{Result, ensure};
use libloading::Library;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut};

#[derive(Clone, Copy)]
pub struct Rtc {
    prefix: &'static str,
    variable: &'static str,
}

pub const NVRTC: Rtc = Rtc { prefix: "nvrtc", variable: "CUDA_PATH" };
pub const HIPRTC: Rtc = Rtc { prefix: "hiprtc", variable: "ROCM_PATH" };

type Program = *mut c_void;
type Text = *const c_char;
type Create =
    unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, *const Text) -> c_int;
type Get<T> = unsafe extern "C" fn(Program, *mut T) -> c_int;
type Destroy = unsafe extern "C" fn(*mut Program) -> c_int;

impl Rtc {
    /// The installation, and the library in it.
    pub fn locate(self) -> Result<(PathBuf, PathBuf), String> {
        let root = PathBuf::from(
            std::env::var_os(self.variable).ok_or(format!("{} is not set", self.variable))?,
        );
        let name = format!("lib{}.so", self.prefix);
        let files = ["lib", "lib64"]
            .iter()
            .flat_map(|folder| root.join(folder).read_dir())
            .flatten()
            .flatten();
        let library =
            files.map(|file| file.path()).find(|path| path.to_string_lossy().contains(&name));
        Ok((root, library.ok_or(format!("{} holds no {name}", self.variable))?))
    }

    pub fn compile(self, source: &str, flags: &[&str]) -> Result<()> {
        let (root, library) = self.locate().map_err(anyhow::Error::msg)?;
        let includes =
            ["include", "include/cccl"].map(|folder| format!("-I{}", root.join(folder).display()));
        let flags = flags.iter().copied().chain(includes.iter().map(String::as_str));
        let flags = flags.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let (flags, source) =
            (flags.iter().map(|flag| flag.as_ptr()).collect::<Vec<_>>(), CString::new(source)?);
        let symbol = |name| format!("{}{name}", self.prefix).into_bytes();
        // SAFETY: the types are those of the two libraries' headers, and each pointer outlives its
        // call. The library is leaked, since its compiler does not survive being unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(library)?));
            let (mut program, mut log_len) = (null_mut(), 0);
            library.get::<Create>(&symbol("CreateProgram"))?(
                &mut program,
                source.as_ptr(),
                null(),
                0,
                null(),
                null(),
            );
            let status = library.get::<Compile>(&symbol("CompileProgram"))?(
                program,
                flags.len() as c_int,
                flags.as_ptr(),
            );
            library.get::<Get<usize>>(&symbol("GetProgramLogSize"))?(program, &mut log_len);
            let mut log = vec![0u8; log_len + 1];
            library.get::<Get<u8>>(&symbol("GetProgramLog"))?(program, log.as_mut_ptr());
            library.get::<Destroy>(&symbol("DestroyProgram"))?(&mut program);
            ensure!(status == 0, "{} failed: {:.3000}", self.prefix, String::from_utf8_lossy(&log));
        }
        Ok(())
    }
}
