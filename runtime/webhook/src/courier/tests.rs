use std::sync::mpsc;

use super::*;

type Answer = Result<(), Failure>;

/// A courier whose attempts are shown, and then answered by hand.
fn courier(waits: bool) -> (Courier, mpsc::Receiver<(u64, u8)>, mpsc::Sender<Answer>) {
    let ((show, attempts), (answer, answers)) = (mpsc::channel(), mpsc::channel());
    let rules = Rules { retries: 2, first_pause: Duration::from_millis(1), queue: 3, waits, stop: Stop::default() };
    let post = move |number, body: &[u8]| {
        let _ = show.send((number, body[0]));
        answers.recv().unwrap_or(Ok(()))
    };
    (Courier::start("hook".into(), rules, Box::new(post)).unwrap(), attempts, answer)
}

fn failure(is_final: bool) -> Answer {
    Err(Failure { cause: "no".into(), is_final })
}

#[test]
fn a_receiver_that_hangs_costs_the_oldest_calls() {
    let (mut courier, attempts, answer) = courier(false);
    courier.send(vec![0]);
    assert_eq!(attempts.recv().unwrap(), (1, 0));
    (1..10).for_each(|body| courier.send(vec![body]));
    assert_eq!([courier.newly_dropped(), courier.newly_dropped()], [6, 0]);
    drop(answer);
    assert_eq!(attempts.iter().take(3).collect::<Vec<_>>(), [(2, 7), (3, 8), (4, 9)]);
    courier.close().unwrap();
}

#[test]
fn large_calls_are_bounded_by_their_bytes() {
    let (mut courier, attempts, _answer) = courier(false);
    courier.send(vec![0]);
    attempts.recv().unwrap();
    (1..4).for_each(|body| courier.send(vec![body; MAX_WAITING_BYTES / 2 + 1]));
    assert_eq!(courier.newly_dropped(), 2);
}

#[test]
fn a_recording_waits_and_retries_only_what_may_yet_work() {
    let (courier, attempts, answer) = courier(true);
    let answers =
        [failure(false), Ok(()), failure(false), failure(false), failure(false), failure(false), Ok(()), failure(true)];
    answers.into_iter().for_each(|next| answer.send(next).unwrap());
    drop(answer);
    (1..=9).for_each(|body| courier.send(vec![body]));
    assert_eq!(courier.close().unwrap_err().to_string(), "3 calls did not get through");
    assert_eq!(attempts.try_iter().map(|(_, body)| body).collect::<Vec<_>>(), [1, 1, 2, 2, 2, 3, 4, 5, 6, 7, 8, 9]);
}
