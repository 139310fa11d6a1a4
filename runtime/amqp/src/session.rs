//! One connection to the broker, for one queue.

use std::{collections::VecDeque, time::Duration};

use amqprs::{
    BasicProperties,
    channel::{
        BasicAckArguments, BasicConsumeArguments, BasicGetArguments, BasicPublishArguments, BasicQosArguments, Channel,
        ConfirmSelectArguments,
    },
    connection::Connection,
};
use lenslet_connector::Delivery;
use lenslet_core::Error;
use tokio::{
    sync::mpsc::{UnboundedReceiver, WeakUnboundedSender, unbounded_channel},
    time::{sleep, timeout},
};

use crate::{
    Job,
    events::{Event, Listener},
    login::log_in,
    queues::{self, Declarer},
};

const SLOW_CONFIRMATION: Duration = Duration::from_secs(10);
const FULL_QUEUE_PAUSE: Duration = Duration::from_millis(200);
const CHANNEL: u16 = 1;

pub(crate) struct Session {
    broker: String,
    connection: Connection,
    channel: Channel,
    events: UnboundedReceiver<Event>,
    listener: WeakUnboundedSender<Event>,
    pub(crate) queue: String,
    pub(crate) camera: Option<String>,
    /// They came while it waited for something else.
    delivered: VecDeque<Delivery>,
    published: u64,
    /// While a keyed source takes one message at a time: its prefetch afterwards, and whether it has one in hand.
    probation: Option<(u16, bool)>,
    has_warned: bool,
}

impl Session {
    /// `None` if it is a source, and other workers have all of `cameras`.
    pub(crate) async fn open(job: &Job, cameras: &[String]) -> Result<Option<Self>, Error> {
        let (connection, broker) = (log_in(&job.access, &job.operator).await?, job.access.to_string());
        let (mut declarer, mut camera) = (Declarer::new(&connection, CHANNEL), None);
        for candidate in cameras {
            let queue = format!("{}.{candidate}", job.queue);
            if job.prefetch.is_none() || declarer.lock(&queue).await.map_err(|error| error.at(&broker))? {
                camera = Some(candidate.clone());
                break;
            }
        }
        if camera.is_none() && !cameras.is_empty() {
            drop(connection.clone().close().await);
            return Ok(None);
        }
        let queue = camera.as_ref().map_or(job.queue.clone(), |camera| format!("{}.{camera}", job.queue));
        declarer.durable(&queue, camera.is_some()).await.map_err(|error| error.at(&broker))?;
        drop(declarer);

        let (sender, events) = unbounded_channel();
        let (listener, lost) = (sender.downgrade(), |_| lost(&broker, "it closed"));
        connection.register_callback(Listener(sender.clone())).await.map_err(lost)?;
        let channel = connection.open_channel(Some(CHANNEL)).await.map_err(lost)?;
        channel.register_callback(Listener(sender)).await.map_err(lost)?;
        channel.confirm_select(ConfirmSelectArguments::default()).await.map_err(lost)?;
        let (delivered, probation) = (VecDeque::new(), job.prefetch.filter(|_| camera.is_some()).map(|it| (it, false)));
        let (published, has_warned) = (0, false);
        let mut session = Self {
            broker,
            connection,
            channel,
            events,
            listener,
            queue,
            camera,
            delivered,
            published,
            probation,
            has_warned,
        };
        if let (Some(prefetch), None) = (job.prefetch, probation) {
            session.consume(queues::suspects(&session.queue), 1).await?;
            session.consume(session.queue.clone(), prefetch).await?;
        }
        Ok(Some(session))
    }

    async fn consume(&mut self, queue: String, prefetch: u16) -> Result<(), Error> {
        let listener = Listener(self.listener.upgrade().ok_or_else(|| self.failure())?);
        self.channel.basic_qos(BasicQosArguments::new(0, prefetch, false)).await.map_err(|_| self.failure())?;
        let consumer = BasicConsumeArguments::new(&queue, "").manual_ack(true).finish();
        self.channel.basic_consume(listener, consumer).await.map(drop).map_err(|_| self.failure())
    }

    pub(crate) async fn send(&mut self, job: &Job, messages: &[&[u8]]) -> Result<(), Error> {
        if messages.is_empty() {
            return self.listen(Duration::from_millis(1)).await;
        }
        let content_type = if job.is_json { "application/json" } else { "application/x-lenslet" };
        let properties = BasicProperties::default().with_persistence(true).with_content_type(content_type).finish();
        self.publish(&self.queue.clone(), &properties, messages).await
    }

    /// A full queue refuses messages, which are then offered again. A broker that is blocked is waited for.
    async fn publish(&mut self, queue: &str, properties: &BasicProperties, messages: &[&[u8]]) -> Result<(), Error> {
        let mut unsent = messages.to_vec();
        while !unsent.is_empty() {
            let mut pending = Vec::new();
            for message in std::mem::take(&mut unsent) {
                let target = BasicPublishArguments::new("", queue).mandatory(true).finish();
                let sent = self.channel.basic_publish(properties.clone(), message.to_vec(), target).await;
                sent.map_err(|_| self.failure())?;
                self.published += 1;
                pending.push((self.published, message));
            }
            while !pending.is_empty() {
                match self.next(SLOW_CONFIRMATION).await? {
                    Some(Event::Confirmed { number, multiple, is_taken }) => {
                        let answered =
                            pending.extract_if(.., |&mut (own, _)| own == number || multiple && own < number);
                        unsent.extend(answered.filter(|_| !is_taken).map(|(_, message)| message));
                    }
                    Some(Event::Delivered(delivery)) => self.delivered.push_back(delivery),
                    Some(Event::Ended(..)) => unreachable!("that is an error"),
                    None => self.warn("confirms nothing; it may be short of memory or disk"),
                }
            }
            if !unsent.is_empty() {
                self.warn(&format!("says that the queue {queue:?} is full; it needs more workers"));
                sleep(FULL_QUEUE_PAUSE).await;
            }
        }
        Ok(())
    }

    pub(crate) async fn receive(&mut self, wait: Duration) -> Result<Option<Delivery>, Error> {
        if let Some((prefetch, false)) = self.probation {
            let got = self.channel.basic_get(BasicGetArguments::new(&self.queue)).await.map_err(|_| self.failure())?;
            // One that was never delivered has killed nobody, and no suspect is behind it.
            self.probation = got.as_ref().is_some_and(|(got, ..)| got.redelivered()).then_some((prefetch, true));
            self.delivered.extend(got.map(|(got, _, bytes)| Delivery::new(bytes, got.delivery_tag())));
            if self.probation.is_none() {
                self.consume(self.queue.clone(), prefetch).await?;
            }
        }
        if self.delivered.is_empty() {
            self.listen(wait).await?;
        }
        Ok(self.delivered.pop_front())
    }

    pub(crate) async fn acknowledge(&mut self, receipt: u64) -> Result<(), Error> {
        self.probation = self.probation.map(|(prefetch, _)| (prefetch, false));
        self.channel.basic_ack(BasicAckArguments::new(receipt, false)).await.map_err(|_| self.failure())?;
        // Lets the client's task write it.
        tokio::task::yield_now().await;
        Ok(())
    }

    pub(crate) async fn set_aside(&mut self, delivery: &Delivery, reason: &str) -> Result<(), Error> {
        let headers = queues::table([("lenslet-reason", queues::text(reason))]);
        let properties = BasicProperties::default().with_persistence(true).with_headers(headers).finish();
        self.publish(&queues::rejected(&self.queue), &properties, &[&delivery.bytes]).await?;
        self.acknowledge(delivery.receipt).await
    }

    /// The broker answers the channel's end only after the acknowledgements before it.
    pub(crate) async fn close(&self) {
        drop(self.channel.clone().close().await);
        drop(self.connection.clone().close().await);
    }

    async fn listen(&mut self, wait: Duration) -> Result<(), Error> {
        if let Some(Event::Delivered(delivery)) = self.next(wait).await? {
            self.delivered.push_back(delivery);
        }
        Ok(())
    }

    /// `None` if nothing happens within `wait`.
    async fn next(&mut self, wait: Duration) -> Result<Option<Event>, Error> {
        match timeout(wait, self.events.recv()).await {
            Ok(Some(Event::Ended(_, why))) => Err(lost(&self.broker, &why)),
            Ok(Some(event)) => Ok(Some(event)),
            Ok(None) => Err(self.failure()),
            Err(_) => Ok(None),
        }
    }

    /// With the broker's own reason, if it gave one.
    fn failure(&mut self) -> Error {
        let mut events = std::iter::from_fn(|| self.events.try_recv().ok());
        let why = events.find_map(|event| if let Event::Ended(_, why) = event { Some(why) } else { None });
        lost(&self.broker, why.as_deref().unwrap_or("it closed or fell silent"))
    }

    fn warn(&mut self, what: &str) {
        if !std::mem::replace(&mut self.has_warned, true) {
            log::warn!("{} {what}", self.broker);
        }
    }
}

fn lost(broker: &str, why: &str) -> Error {
    Error::failed(format!("the connection to {broker} was lost: {why}"))
}
