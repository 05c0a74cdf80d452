//! Sandboxes that a Docker engine makes from pinned images. Nothing is ever pulled.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use bollard::Docker;
use bollard::container::{AttachContainerResults, LogOutput};
use bollard::errors::Error as EngineError;
use bollard::models::ContainerCreateBody;
use bollard::query_parameters::{AttachContainerOptionsBuilder, InspectImageOptions, RemoveContainerOptionsBuilder};
use codeatlas_probe::{ENTRY, SCRATCH};
use futures_util::StreamExt;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::runtime::Runtime;

use super::{Backend, ENVIRONMENT, FILES, Job, Program, Running, Streams};
use crate::Error;

const SOURCE: &str = "/workspace";
const ANSWER_SECONDS: u64 = 60;
const REMOVAL_TIME: Duration = Duration::from_secs(10);

pub struct Container {
    engine: Engine,
    version: String,
    /// The ids that the two pins stand for.
    probe_image: String,
    image: String,
}

#[derive(Clone)]
struct Engine {
    docker: Docker,
    /// It has no thread of its own: whichever thread waits drives it.
    runtime: Arc<Runtime>,
}

struct Created {
    engine: Engine,
    id: String,
}

impl Container {
    pub fn new(socket: &str, probe_image: &str, image: &str) -> Result<Container, Error> {
        let unreachable = |cause: &dyn std::fmt::Display| {
            Error(format!(
                "no container engine answers at {socket}: {cause}; see `execution.isolation.container.socket`"
            ))
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = Arc::new(runtime.map_err(|cause| unreachable(&cause))?);
        let connected = runtime.block_on(async {
            let docker = Docker::connect_with_unix(socket, ANSWER_SECONDS, bollard::API_DEFAULT_VERSION)?;
            let docker = docker.negotiate_version().await?;
            Ok::<_, EngineError>((docker.version().await?.version.unwrap_or_default(), docker))
        });
        let (version, docker) = connected.map_err(|cause| unreachable(&cause))?;
        let id = |pin: &str| {
            let image = runtime.block_on(docker.inspect_image(pin, None::<InspectImageOptions>));
            let image = image
                .map_err(|cause| Error(format!("the engine lacks the image {pin}, and none is pulled: {cause}")))?;
            match image.config.and_then(|own| own.volumes).is_some_and(|volumes| !volumes.is_empty()) {
                true => Err(Error(format!("the image {pin} declares a volume, which a run could fill without limit"))),
                false => Ok(image.id.unwrap_or_else(|| pin.to_owned())),
            }
        };
        let (probe_image, image) = (id(probe_image)?, id(image)?);
        Ok(Container { engine: Engine { docker, runtime }, version: format!("Docker {version}"), probe_image, image })
    }

    fn settings(&self, job: &Job<'_>) -> ContainerCreateBody {
        let (image, program, arguments) = match &job.program {
            Program::Probe => (&self.probe_image, "/codeatlas-probe", vec![ENTRY.to_owned(), "probe".to_owned()]),
            Program::Python(arguments) => (&self.image, "python3", arguments.clone()),
        };
        let (user, group) = (rustix::process::getuid(), rustix::process::getgid());
        // A mount below the source would stay writable, so none is taken along.
        let mount = |from: &Path, to: &str| {
            json!({
                "Type": "bind", "Source": from.to_string_lossy(), "Target": to, "ReadOnly": true,
                "BindOptions": { "NonRecursive": true },
            })
        };
        let host = json!({
            "NetworkMode": "none", "IpcMode": "private", "ReadonlyRootfs": true,
            "Mounts": [mount(job.source, SOURCE), mount(job.files, FILES)],
            "Tmpfs": { SCRATCH: format!("rw,exec,mode=1777,size={}", job.max_scratch_bytes) },
            "ShmSize": job.max_scratch_bytes,
            "CapDrop": ["ALL"], "CapAdd": Vec::from_iter(user.is_root().then_some("DAC_OVERRIDE")),
            "SecurityOpt": ["no-new-privileges"],
            "PidsLimit": job.max_processes, "Memory": job.max_memory_bytes, "MemorySwap": job.max_memory_bytes,
            "Ulimits": [{ "Name": "core", "Soft": 0, "Hard": 0 }],
            // With these two, a container that is left behind ends with its input, and is removed.
            "Init": true, "AutoRemove": true,
            // The engine would keep all requests and responses on its disk.
            "LogConfig": { "Type": "none" },
        });
        let settings = json!({
            "Image": image, "Entrypoint": [program], "Cmd": arguments, "WorkingDir": SOURCE, "Hostname": "localhost",
            "User": format!("{}:{}", user.as_raw(), group.as_raw()),
            "Env": ENVIRONMENT.map(|(name, value)| format!("{name}={value}")),
            "OpenStdin": true, "StdinOnce": true, "AttachStdin": true, "AttachStdout": true, "AttachStderr": true,
            "Healthcheck": { "Test": ["NONE"] }, "Labels": { "codeatlas": job.name }, "HostConfig": host,
        });
        serde_json::from_value(settings).expect("the engine's API has these keys")
    }
}

impl Backend for Container {
    fn runtime(&self) -> String {
        self.version.clone()
    }

    fn start(&self, job: &Job<'_>, streams: Streams) -> Result<Box<dyn Running>, Error> {
        let Engine { docker, runtime } = &self.engine;
        let failed = |cause: EngineError| Error(format!("the engine cannot start the {}: {cause}", job.name));
        let id = runtime.block_on(docker.create_container(None, self.settings(job))).map_err(failed)?.id;
        let mut created = Created { engine: self.engine.clone(), id };
        let started = runtime.block_on(async {
            let options = AttachContainerOptionsBuilder::default().stdin(true).stdout(true).stderr(true).stream(true);
            let attached = docker.attach_container(&created.id, Some(options.build())).await?;
            docker.start_container(&created.id, None).await.map(|_| attached)
        });
        connect(runtime, started.map_err(failed).inspect_err(|_| drop(created.remove()))?, streams);
        Ok(Box::new(created))
    }
}

fn connect(runtime: &Arc<Runtime>, mut attached: AttachContainerResults, mut streams: Streams) {
    let (writing, reading) = (runtime.clone(), runtime.clone());
    thread::spawn(move || {
        let mut bytes = vec![0; 1 << 16];
        while let Ok(size @ 1..) = streams.input.read(&mut bytes)
            && writing.block_on(attached.input.write_all(&bytes[..size])).is_ok()
        {}
    });
    thread::spawn(move || {
        while let Some(Ok(part)) = reading.block_on(attached.output.next()) {
            let _ = match part {
                LogOutput::StdErr { message } => streams.errors.write_all(&message),
                other => streams.output.write_all(&other.into_bytes()),
            };
        }
    });
}

impl Running for Created {
    fn remove(&mut self) -> Result<(), Error> {
        let (Engine { docker, runtime }, began) = (&self.engine, Instant::now());
        let options = RemoveContainerOptionsBuilder::default().force(true).v(true).build();
        // It is refused if the engine is removing the container already, so only the container's absence counts.
        let _ = runtime.block_on(docker.remove_container(&self.id, Some(options)));
        loop {
            match runtime.block_on(docker.inspect_container(&self.id, None)) {
                Err(EngineError::DockerResponseServerError { status_code: 404, .. }) => return Ok(()),
                _ if began.elapsed() > REMOVAL_TIME => {
                    return Err(Error(format!("the container {:.12} is still there", self.id)));
                }
                _ => thread::sleep(Duration::from_millis(20)),
            }
        }
    }
}
