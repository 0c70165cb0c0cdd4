//! Progress on standard error: a bar on a terminal, and now and then a line in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{grouped, note};

/// A job that ends sooner than this shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(500);
const LINE_INTERVAL: Duration = Duration::from_secs(10);

/// Counts the units of a long job. The bar is cleared when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    done: u64,
    due: Instant,
}

impl Progress {
    pub fn new(label: &str, total: Option<u64>) -> Self {
        let (bar, template) = match total {
            Some(total) => {
                (ProgressBar::new(total), "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left")
            }
            None => (ProgressBar::no_length(), "{msg} {human_pos}"),
        };
        let bar = bar
            .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
            .with_message(label.to_owned())
            .with_finish(ProgressFinish::AndClear);
        let delay = if bar.is_hidden() { LINE_INTERVAL } else { BAR_DELAY };
        Self { bar, done: 0, due: Instant::now() + delay }
    }

    pub fn advance(&mut self) {
        self.done += 1;
        let now = Instant::now();
        if now < self.due {
            return;
        }
        if self.bar.is_hidden() {
            self.due = now + LINE_INTERVAL;
            let total = self.bar.length().map(|total| format!(" of {}", grouped(total)));
            let (label, done) = (self.bar.message(), grouped(self.done));
            note(format_args!("{label}: {done}{}", total.unwrap_or_default()));
        } else {
            self.bar.set_position(self.done);
        }
    }
}
