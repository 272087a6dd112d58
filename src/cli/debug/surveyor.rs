//! Surveys the text that is being edited on another thread, so that no key waits for the compiler.

use crate::Options;
use crate::tools::edit::{Editor, Survey};
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};

pub struct Surveyor {
    texts: Sender<Vec<u8>>,
    surveys: Receiver<Survey>,
    is_busy: bool,
    /// The revision that was sent last.
    pub asked: Option<u64>,
}

impl Surveyor {
    pub fn start(path: PathBuf, options: Options) -> io::Result<Self> {
        let ((texts, asked), (answers, surveys)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        std::thread::Builder::new().spawn(move || {
            _ = asked.iter().try_for_each(|text| answers.send(Survey::of(&path, &text, &options)).ok())
        })?;
        Ok(Self { texts, surveys, is_busy: false, asked: None })
    }

    /// Returns a survey that has been finished, and starts the next if the text has changed.
    pub fn poll(&mut self, editor: &Editor) -> Option<Survey> {
        let survey = self.surveys.try_recv().ok();
        self.is_busy &= survey.is_none();
        if !self.is_busy && self.asked.replace(editor.revision) != Some(editor.revision) {
            self.is_busy = self.texts.send(editor.bytes()).is_ok();
        }
        survey
    }
}
