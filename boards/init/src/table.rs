//! The partition table: an MBR, which is the one kind that both UEFI and every Pi boot from.

/// The unit of the table.
pub const SECTOR_BYTES: u64 = 512;
const MIB: u32 = (1 << 20) / SECTOR_BYTES as u32;

/// The FAT partition. It ends where the image does.
pub const BOOT: Partition = Partition { kind: FAT32, start: MIB, sectors: 119 * MIB };
/// The least that a data partition is made with: two slots, an upload and a journal.
pub const MIN_DATA_BYTES: u64 = 64 << 20;

/// Not the kind for UEFI's own partitions, which Windows and macOS hide.
const FAT32: u8 = 0x0c;
const LINUX: u8 = 0x83;
const GPT: u8 = 0xee;
const SIGNATURE_AT: usize = 440;
const ENTRIES_AT: usize = 446;
const ENTRY_BYTES: usize = 16;
const KIND_AT: usize = 4;
const MAGIC: [u8; 2] = [0x55, 0xaa];

/// A run of sectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    kind: u8,
    start: u32,
    sectors: u32,
}

impl Partition {
    /// All that a disk of `disk_bytes` has after the image, as far as the table can count. `None` if too little.
    pub fn data(disk_bytes: u64) -> Option<Self> {
        let (start, end) = (BOOT.start + BOOT.sectors, (disk_bytes / SECTOR_BYTES).try_into().unwrap_or(u32::MAX));
        let data = Self { kind: LINUX, start, sectors: (end - end % MIB).checked_sub(start)? };
        (data.bytes() >= MIN_DATA_BYTES).then_some(data)
    }

    /// From the start of the disk.
    pub fn offset_bytes(self) -> u64 {
        u64::from(self.start) * SECTOR_BYTES
    }

    /// Its size.
    pub fn bytes(self) -> u64 {
        u64::from(self.sectors) * SECTOR_BYTES
    }
}

/// A disk's first sector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table(pub [u8; SECTOR_BYTES as usize]);

impl Table {
    /// That of a new image, which has no data partition.
    pub fn new(signature: u32) -> Self {
        let mut table = Self([0; _]);
        table.0[SIGNATURE_AT..][..4].copy_from_slice(&signature.to_le_bytes());
        table.0[510..].copy_from_slice(&MAGIC);
        table.set(0, BOOT);
        table
    }

    /// What tells the disk from others. `None` if the sector is no table.
    pub fn signature(&self) -> Option<u32> {
        self.0[SIGNATURE_AT..].first_chunk().filter(|_| self.0.ends_with(&MAGIC)).copied().map(u32::from_le_bytes)
    }

    /// Whether it has only the image's own partition, so that nothing after that can be anyone's.
    pub fn is_new(&self) -> bool {
        let has_others = self.entries()[1..].iter().any(|entry| entry[KIND_AT] != 0);
        !has_others && self.end_bytes() == BOOT.offset_bytes() + BOOT.bytes()
    }

    /// Whether its second partition is of the kind that [`Partition::data`] makes.
    pub fn has_data(&self) -> bool {
        self.entries()[1][KIND_AT] == LINUX
    }

    fn entries(&self) -> &[[u8; ENTRY_BYTES]] {
        self.0[ENTRIES_AT..].as_chunks().0
    }

    /// Where its last partition ends. A GPT's stand-in, which claims the whole disk, does not count.
    pub fn end_bytes(&self) -> u64 {
        let entries = self.entries().iter().filter(|entry| entry[KIND_AT] != GPT);
        let number = |entry: &[u8], index: usize| u64::from(u32::from_le_bytes(entry.as_chunks().0[index]));
        entries.map(|entry| (number(entry, 2) + number(entry, 3)) * SECTOR_BYTES).max().unwrap_or(0)
    }

    /// Writes the entry `index`, from 0. The first is the one to boot from.
    pub fn set(&mut self, index: usize, partition: Partition) {
        // The cylinders, heads and sectors say "go by the sector numbers".
        let head = [if index == 0 { 0x80 } else { 0 }, 0xfe, 0xff, 0xff, partition.kind, 0xfe, 0xff, 0xff];
        let entry = [&head[..], &partition.start.to_le_bytes(), &partition.sectors.to_le_bytes()].concat();
        self.0[ENTRIES_AT + index * ENTRY_BYTES..][..ENTRY_BYTES].copy_from_slice(&entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IMAGE_BYTES: u64 = 120 << 20;

    #[test]
    fn data_fills_the_disk_as_far_as_the_table_counts() {
        let end = |disk_bytes| Partition::data(disk_bytes).map(|data| data.offset_bytes() + data.bytes());
        assert_eq!(Partition::data(1 << 30).unwrap().offset_bytes(), IMAGE_BYTES);
        assert_eq!(end((1 << 30) + 4096), Some(1 << 30));
        assert_eq!(end(4 << 40), Some((2 << 40) - (1 << 20)));
        assert_eq!([0, IMAGE_BYTES, IMAGE_BYTES + MIN_DATA_BYTES - 1].map(end), [None; 3]);
    }

    #[test]
    fn a_table_with_any_other_partition_is_not_new() {
        assert!(Table::new(7).is_new() && !Table([0; _]).is_new());
        for index in 0..4 {
            let mut table = Table::new(7);
            table.set(index, Partition::data(1 << 30).unwrap());
            assert!(!table.is_new() && table.signature() == Some(7) && table.has_data() == (index == 1));
        }
    }
}
