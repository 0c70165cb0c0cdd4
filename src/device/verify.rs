//! Runs the reference on copies of what each phase read, and compares.

use std::collections::VecDeque;
use std::sync::Arc;

use super::DeviceEvaluator;
use super::copies::{Copies, whole};
use super::inputs::{Copied, refuse};
use super::layout::{Column, STATE, is_awake, is_dynamic};
use super::passes::PHASES;
use super::reference::Reference;
use super::rules::{Class, Rules};
use crate::{BodyHandle, Error, Result};

struct Captured {
    phase: usize,
    rules: Rules,
    classes: Arc<Vec<Class>>,
    /// The host's buffers that the phase reads, and their copies.
    buffers: Vec<wgpu::Buffer>,
    before: Copies,
    after: Copies,
}

pub(super) struct Verifier {
    reference: Reference,
    captured: VecDeque<Captured>,
}

impl DeviceEvaluator {
    /// Has each phase copy the host's buffers and its own decisions, for [`verify`](Self::verify). That
    /// is slow, and the copies take memory until it is called.
    ///
    /// # Errors
    /// If a buffer of the feed lacks `COPY_SRC` usage, or a step has been begun or a snapshot restored.
    pub fn verified(mut self) -> Result<Self> {
        let lacks = |buffer: &wgpu::Buffer| !buffer.usage().contains(wgpu::BufferUsages::COPY_SRC);
        if let Some(input) =
            self.inputs.iter().find(|it| it.source.as_ref().is_some_and(|it| lacks(&it.buffer)))
        {
            return refuse(
                input.name,
                "cannot be copied for the reference; create it with BufferUsages::COPY_SRC",
            );
        } else if self.has_begun {
            return Err(Error::OutOfOrder {
                call: "verified",
                remedy: "call it before the first step or restore",
            });
        }
        self.verifier = Some(Verifier {
            reference: Reference::new(self.layout, &self.terms),
            captured: VecDeque::new(),
        });
        Ok(self)
    }

    /// Runs scalar code on the CPU over every phase that was recorded since the last call, and compares all
    /// states and lists. Submit those phases first.
    ///
    /// # Errors
    /// [`Error::Diverged`] at the first difference; or if this evaluator is not
    /// [`verified`](Self::verified), or an encoder was dropped.
    pub async fn verify(&mut self) -> Result<()> {
        let remedy = "make the evaluator with verified()";
        let verifier =
            self.verifier.as_mut().ok_or(Error::OutOfOrder { call: "verify", remedy })?;
        while let Some(Captured { phase, rules, classes, buffers, before, after }) =
            verifier.captured.pop_front()
        {
            let host = Copied::new(&self.inputs, &buffers, before.words().await?);
            verifier.reference.run(phase, rules, classes, &host);
            compare(&verifier.reference, phase, after.words().await?)?;
        }
        Ok(())
    }

    pub(super) fn encode_with_copies(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let (phase, mut buffers) = (self.phase, Vec::new());
        for input in self
            .inputs
            .iter()
            .filter(|input| PHASES[phase].iter().any(|pass| pass.uses(&input.buffer_name())))
        {
            let source = input.source.as_ref().filter(|it| !buffers.contains(&it.buffer));
            buffers.extend(source.map(|it| it.buffer.clone()));
        }
        let statuses =
            4 * self.layout.start_of(Column::Statuses)..4 * self.layout.start_of(Column::Classes);
        let lists = ["states", "awake", "awake_args", "woken", "woken_args"]
            .map(|name| whole(self.kernels.buffer(name)));
        let (copies, _) = self.gpu.guarded(|| {
            let before = Copies::encode(&self.gpu, encoder, buffers.iter().map(whole));
            self.kernels.encode(encoder, phase);
            let parts = [(self.kernels.buffer("words"), statuses)].into_iter().chain(lists);
            Ok((before, Copies::encode(&self.gpu, encoder, parts)))
        });
        let (before, after) = copies?;
        let captured = Captured {
            phase,
            rules: self.rules,
            classes: self.classes.clone(),
            buffers,
            before,
            after,
        };
        if let Some(verifier) = &mut self.verifier {
            verifier.captured.push_back(captured);
        }
        self.readbacks += 1;
        Ok(())
    }
}

fn compare(reference: &Reference, phase: usize, copies: Vec<Vec<u32>>) -> Result<()> {
    let [statuses, states, mut awake, awake_args, mut woken, woken_args] =
        copies.try_into().unwrap_or_default();
    let differ = |test, got: &[u32], expected: &[u32], is_by_body: bool| {
        let at = (0..got.len().max(expected.len())).find(|&at| got.get(at) != expected.get(at));
        let Some(at) = at else { return Ok(()) };
        let (got, expected) = (got.get(at), expected.get(at));
        let index = if is_by_body { at as u32 } else { *expected.or(got).unwrap_or(&0) };
        let call = ["encode_begin_step", "encode_wakes", "encode_end_step"][phase];
        let detail =
            format!("after {call} the device has {got:x?} and the reference {expected:x?}");
        Err(Error::Diverged {
            step: reference.step.into(),
            body: BodyHandle::from_bits(index.into()),
            test,
            detail,
        })
    };
    let expected: Vec<u32> = reference.statuses().collect();
    differ("the status", &statuses, &expected, true)?;
    let shown: Vec<u32> = expected
        .iter()
        .map(|&status| if is_dynamic(status) { status & STATE } else { 0 })
        .collect();
    differ("the state", &states[..shown.len()], &shown, true)?;
    if phase < 2 {
        let listed: Vec<u32> = (0..)
            .zip(expected)
            .filter(|&(_, status)| is_awake(status))
            .map(|(body, _)| body)
            .collect();
        awake.truncate(awake_args[3] as usize);
        differ("the active list", &awake, &listed, false)?;
        woken.truncate(woken_args[3] as usize);
        woken.sort_unstable();
        differ("the woken list", &woken, &reference.woken, false)?;
    }
    Ok(())
}
