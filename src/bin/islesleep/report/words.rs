//! The evaluator's answers as a report words them: with units, and with links.
//!
//! A link is `slot`, `slot@step` or `@step` between the characters U+0001 and U+0002, which no name holds.
//! The viewer shows the first as the body's name, and the others as the step.

use islesleep::{BodyHandle, Cause, Explanation, FailedTest, Limit, Reason, Survey};
use serde::{Deserialize, Serialize};

use super::subject::{Answer, Slot, Subject};
use super::wakes::{Wake, Wakes};

/// The name of a body that is not shown goes into the text itself, cut to this many bytes.
const LONGEST_MENTION: usize = 24;

/// What keeps the world awake, a sentence for each entry.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    summary: String,
    blockers: Vec<String>,
    /// Where repeated wakes start.
    causes: Vec<String>,
}

pub struct Words<'a, S> {
    pub subject: &'a S,
    pub slot_of: &'a dyn Fn(u64) -> Option<Slot>,
    pub wakes: &'a Wakes,
}

impl<S: Subject> Words<'_, S> {
    /// Why a body is in its state, and the story of its last wake.
    pub fn body(&self, answer: Answer<Explanation>) -> (String, String) {
        let mut why = match answer {
            Answer::Ours(why) => why,
            Answer::Plain(text) => return (text, String::new()),
        };
        let mut story = String::new();
        if let Some((last, first)) = self.wakes.of(why.body, why.wakes) {
            story = format!("Last wake, at {}: it {}.", self.step(last, None), self.act(last));
            if let Some(first) = first {
                let (step, body) = (self.step(first, self.slot(first.body)), self.name(first.body));
                story += &format!("\nFirst cause, at {step}: {body} {}.", self.act(first));
            }
            if why.wakes > 1 {
                story += &format!("\nIt has woken {} times.", why.wakes);
            }
            why.last_wake = None;
        }
        let name = |body| if body == why.body { "It".to_owned() } else { self.name(body) };
        (self.with_units(why.describe(name), &why.cause), story)
    }

    pub fn ranking(&self, answer: Answer<Survey>) -> Ranking {
        let survey = match answer {
            Answer::Ours(survey) => survey,
            Answer::Plain(summary) => return Ranking { summary, ..Ranking::default() },
        };
        let text = survey.describe(|body| self.name(body));
        let mut lines: Vec<String> = text.lines().map(|line| line.trim().to_owned()).collect();
        // Without first causes, it lists the bodies that flap.
        let listed = match survey.first_causes.len() {
            0 => survey.flappers.len(),
            causes => causes,
        };
        let causes = lines.split_off(lines.len() - listed);
        let blockers = lines.split_off(lines.len() - survey.blockers.len());
        let blockers = blockers.into_iter().zip(&survey.blockers);
        Ranking {
            // The legend has the first line's counts.
            summary: if lines.len() > 1 {
                lines[1..].join(" ")
            } else {
                "Nothing is awake.".into()
            },
            blockers: blockers.map(|(line, it)| self.with_units(line, &it.cause)).collect(),
            causes,
        }
    }

    fn slot(&self, body: BodyHandle) -> Option<Slot> {
        self.subject.key(body).and_then(self.slot_of)
    }

    fn name(&self, body: BodyHandle) -> String {
        match (self.slot(body), self.subject.key(body)) {
            (Some(slot), _) => format!("\u{1}{slot}\u{2}"),
            (None, Some(key)) => shortened(self.subject.name(key), LONGEST_MENTION),
            (None, None) => "a body that has since been removed".to_owned(),
        }
    }

    fn step(&self, wake: Wake, slot: Option<Slot>) -> String {
        format!("\u{1}{}@{}\u{2}", slot.map(|slot| slot.to_string()).unwrap_or_default(), wake.step)
    }

    /// What follows the woken body's name.
    fn act(&self, wake: Wake) -> String {
        let (act, preposition) = match wake.reason {
            Reason::Requested => ("was woken by the host", "with"),
            Reason::Region => ("was in a region that the host woke", "with"),
            Reason::Edited => ("was changed by the host", "with"),
            Reason::LinkAdded => ("gained a link", "to"),
            Reason::LinkRemoved => ("lost a link", "to"),
            Reason::LinkChanged => ("had a change of a joint or drive", "to"),
            Reason::SupportChanged => ("felt a support move or change", "namely"),
            Reason::SettingsChanged => ("had a change of gravity or settings", "with"),
            Reason::Island => ("woke along with its island", "through"),
            Reason::Impact => ("was struck", "by"),
            Reason::FastNeighbour => ("had a fast neighbour", "namely"),
            Reason::Unbalanced => ("came under forces that do not balance", "beside"),
            Reason::Stranded => ("held load that found no way to the ground", "beside"),
            Reason::Pushed => ("came under a load that may move it", "from"),
            Reason::Unsupported => ("was left with no support", "beside"),
            Reason::InvalidValue => ("got a value that is not finite, or too large", "beside"),
            other => (other.name(), "by"),
        };
        let comma = if preposition.len() > 2 { "," } else { "" };
        wake.by.map_or(act.to_owned(), |by| format!("{act}{comma} {preposition} {}", self.name(by)))
    }

    /// The evaluator does not know the host's unit of length, so its sentences have bare numbers.
    fn with_units(&self, text: String, cause: &Cause) -> String {
        let Some(failed) = failed_test(cause) else { return text };
        let length = self.subject.length_unit();
        let unit = match failed.test {
            Limit::AngularSpeed | Limit::PointAngularSpeed => "rad/s".to_owned(),
            Limit::LinearDrift | Limit::RotationalDrift => length.to_owned(),
            Limit::LinearAcceleration | Limit::RotationalAcceleration => format!("{length}/s²"),
            _ => format!("{length}/s"),
        };
        let bare = failed.to_string();
        let whole = bare.replace(" against", &format!(" {unit} against"));
        text.replace(&bare, &whole.replace(')', &format!(" {unit})")))
    }
}

fn failed_test(cause: &Cause) -> Option<FailedTest> {
    match cause {
        Cause::Failing(failed) => Some(*failed),
        Cause::Resting { last_failed, .. } => *last_failed,
        Cause::HeldBy { because, .. } => failed_test(because),
        _ => None,
    }
}

/// Leaves out the middle, since long names tend to differ at one end.
pub fn shortened(text: String, bytes: usize) -> String {
    if text.len() <= bytes {
        return text;
    }
    let is_boundary = |at: &usize| text.is_char_boundary(*at);
    let head = (0..=bytes / 2).rfind(is_boundary).unwrap_or(0);
    let tail = (text.len() - bytes / 2..).find(is_boundary).unwrap_or(text.len());
    format!("{}…{}", &text[..head], &text[tail..])
}
