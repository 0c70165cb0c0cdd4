//! Times commands by the device's clock. The page's own would count the wait for the answer too.

use islesleep::solver::Solver;
use islesleep::{Result, wgpu};

pub struct Stopwatch {
    /// Only if the device has a clock.
    queries: Option<wgpu::QuerySet>,
    /// The start and the stop. A browser's tick is a nanosecond.
    ticks: wgpu::Buffer,
}

impl Stopwatch {
    pub fn new(device: &wgpu::Device) -> Self {
        let (label, ty) = (Some("stopwatch"), wgpu::QueryType::Timestamp);
        let queries = (device.features().contains(wgpu::Features::TIMESTAMP_QUERY))
            .then(|| device.create_query_set(&wgpu::QuerySetDescriptor { label, ty, count: 2 }));
        let ticks = device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size: size_of::<[u64; 2]>() as u64,
            usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        Self { queries, ticks }
    }

    pub fn start(&self, encoder: &mut wgpu::CommandEncoder) {
        self.mark(encoder, 0);
    }

    pub fn stop(&self, encoder: &mut wgpu::CommandEncoder) {
        self.mark(encoder, 1);
        if let Some(queries) = &self.queries {
            encoder.resolve_query_set(queries, 0..2, &self.ticks, 0);
        }
    }

    /// Waits for what was submitted, with a clock or without.
    pub async fn milliseconds(&self, solver: &Solver) -> Result<Option<f64>> {
        let [start, stop] = solver.read::<[u64; 2]>(&self.ticks).await?[0];
        Ok((0 < start && start < stop).then(|| (stop - start) as f64 / 1e6))
    }

    /// A browser reads the clock only at the ends of a pass.
    fn mark(&self, encoder: &mut wgpu::CommandEncoder, index: u32) {
        let timestamp_writes =
            self.queries.as_ref().map(|query_set| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(index),
            });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    }
}
