//! Gives an `Evaluator` copies of what each phase read, and compares.

use std::collections::VecDeque;

use super::DeviceEvaluator;
use super::bits::{is_dynamic, state_of};
use super::buffers::Own;
use super::columns::Control;
use super::inputs::{Copied, Input, refuse};
use super::layout::Layout;
use super::mirror::Mirror;
use super::table::{Column, Table};
use crate::gpu::{Copies, whole};
use crate::{BodyHandle, Error, Result, Settings, State};

struct Captured {
    phase: usize,
    dt: f32,
    settings: Settings,
    layout: Layout,
    inputs: Vec<Input>,
    /// The host's buffers, and their copies.
    buffers: Vec<wgpu::Buffer>,
    before: Copies,
    after: Copies,
}

pub(super) struct Verifier {
    mirror: Mirror,
    captured: VecDeque<Captured>,
    /// Which bodies were awake after the last phase.
    were_awake: Vec<bool>,
}

pub(super) fn check_copyable(inputs: &[Input]) -> Result<()> {
    let lacks = |buffer: &wgpu::Buffer| !buffer.usage().contains(wgpu::BufferUsages::COPY_SRC);
    let lacking = inputs.iter().find(|it| it.source.as_ref().is_some_and(|it| lacks(&it.buffer)));
    lacking.map_or(Ok(()), |input| {
        refuse(input.name, "cannot be copied for verifying; create it with BufferUsages::COPY_SRC")
    })
}

impl DeviceEvaluator {
    /// Has each phase copy the host's buffers and its own decisions, for [`verify`](Self::verify). That
    /// is slow, and the copies take memory until it is called.
    ///
    /// # Errors
    /// If a buffer of the feed lacks `COPY_SRC` usage, or a step has been begun or a snapshot restored.
    pub fn verified(mut self) -> Result<Self> {
        check_copyable(&self.inputs)?;
        if self.has_begun {
            return Err(Error::OutOfOrder {
                call: "verified",
                remedy: "call it before the first step or restore",
            });
        }
        self.verifier = Some(Verifier {
            mirror: Mirror::new(self.layout, &self.terms)?,
            were_awake: Vec::new(),
            captured: VecDeque::new(),
        });
        Ok(self)
    }

    /// Gives an [`Evaluator`](crate::Evaluator) the inputs of every phase that was recorded since the last
    /// call, and compares all states and lists. Submit those phases first.
    ///
    /// # Errors
    /// [`Error::Diverged`] at the first difference; or if this evaluator is not
    /// [`verified`](Self::verified), or an encoder was dropped.
    pub async fn verify(&mut self) -> Result<()> {
        let remedy = "make the evaluator with verified()";
        let verifier =
            self.verifier.as_mut().ok_or(Error::OutOfOrder { call: "verify", remedy })?;
        while let Some(Captured { phase, dt, settings, layout, inputs, buffers, before, after }) =
            verifier.captured.pop_front()
        {
            let host = Copied::new(&inputs, &buffers, before.words().await?);
            let [words, decisions @ ..] =
                <[_; 6]>::try_from(after.words().await?).unwrap_or_default();
            let control = Table { layout, words };
            verifier.mirror.set_layout(layout);
            match phase {
                0 => verifier.mirror.begin_step(&host, &settings, &control)?,
                1 => verifier.mirror.wake(&host)?,
                _ => verifier.mirror.end_step(&host, dt, &control)?,
            }
            verifier.compare(phase, &control, decisions)?;
        }
        Ok(())
    }

    pub(super) fn encode_with_copies(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let (phase, mut buffers) = (self.phase, Vec::new());
        for source in self.inputs.iter().filter_map(|input| input.source.as_ref()) {
            buffers.extend((!buffers.contains(&source.buffer)).then(|| source.buffer.clone()));
        }
        let clock = 0..4 * Control::faults.range(&self.layout).start as u64;
        let decisions = [Own::States, Own::Awake, Own::AwakeArgs, Own::Woken, Own::WokenArgs]
            .map(|own| whole(self.kernels.buffer(own)));
        let (copies, _) = self.gpu.guarded(|| {
            let before = Copies::encode(&self.gpu, encoder, buffers.iter().map(whole));
            self.kernels.encode(encoder, phase);
            let parts = [(self.kernels.buffer(Own::Control), clock)].into_iter().chain(decisions);
            Ok((before, Copies::encode(&self.gpu, encoder, parts)))
        });
        let ((before, after), dt, settings) = (copies?, self.dt, self.terms.settings);
        if let Some(verifier) = &mut self.verifier {
            let (layout, inputs) = (self.layout, self.inputs.clone());
            verifier.captured.push_back(Captured {
                phase,
                dt,
                settings,
                layout,
                inputs,
                buffers,
                before,
                after,
            });
        }
        self.readbacks += 1;
        Ok(())
    }
}

impl Verifier {
    fn compare(&mut self, phase: usize, control: &Table, decisions: [Vec<u32>; 5]) -> Result<()> {
        let [states, mut awake, awake_args, mut woken, woken_args] = decisions;
        let call = ["encode_begin_step", "encode_wakes", "encode_end_step"][phase];
        let differs = |test, body: u32, detail| {
            let (step, body) =
                (control.word(Control::step).into(), BodyHandle::from_bits(body.into()));
            Err(Error::Diverged { step, body, test, detail: format!("after {call} {detail}") })
        };
        let mut are_awake = Vec::new();
        for (body, &state) in (0..).zip(&states) {
            let (found, right) =
                (is_dynamic(state).then(|| state_of(state)), self.mirror.state(body));
            if found != right {
                let [found, right] = [found, right].map(|it| it.map_or("not dynamic", State::name));
                let why = self.mirror.explain(body);
                return differs(
                    "the state",
                    body,
                    format!("it is {found} on the device, and {right} in an Evaluator: {why}"),
                );
            }
            are_awake.push(right == Some(State::Awake));
        }
        let were_awake = std::mem::replace(&mut self.were_awake, are_awake);
        let all =
            (0..).zip(&self.were_awake).filter(|(_, is_awake)| **is_awake).map(|(body, _)| body);
        let new = all.clone().filter(|&body| phase == 1 && !were_awake[body as usize]);
        awake.truncate(awake_args[3] as usize);
        woken.truncate(woken_args[3] as usize);
        woken.sort_unstable();
        let lists = [
            ("the active list", awake, all.collect::<Vec<u32>>()),
            ("the woken list", woken, new.collect()),
        ];
        for (test, found, right) in lists.into_iter().filter(|_| phase < 2) {
            if let Some(at) =
                (0..found.len().max(right.len())).find(|&at| found.get(at) != right.get(at))
            {
                let body = *right.get(at).or(found.get(at)).unwrap_or(&0);
                return differs(
                    test,
                    body,
                    format!("entry {at} is {:?}, and not {:?}", found.get(at), right.get(at)),
                );
            }
        }
        Ok(())
    }
}
