//! The Gregorian calendar, for `y`, DATE and TIME. It extends into the past, where the year before 1 is -1.

const SECONDS_A_DAY: i64 = 86_400;
/// The Julian day numbers of 1 January 1970, and of 1 March in the year before 1.
const UNIX_EPOCH: i64 = 2_440_588;
const FIRST_MARCH: i64 = 1_721_120;
const DAYS_IN_400_YEARS: i64 = 146_097;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date {
    pub year: i64,
    /// The month and the day count from 1.
    pub month: i64,
    pub day: i64,
}

/// Here years start in March, so that a leap day is the last of its year, and there is a year 0.
fn days_before_year(year: i64) -> i64 {
    365 * year + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400)
}

/// From March on, each five months have 153 days.
fn days_before_month(months_since_march: i64) -> i64 {
    (153 * months_since_march + 2) / 5
}

impl Date {
    pub fn of_julian_day(number: i64) -> Self {
        // The calendar repeats every 400 years. Setting whole cycles aside keeps the arithmetic from overflowing.
        let (cycles, days) = (number.div_euclid(DAYS_IN_400_YEARS), number.rem_euclid(DAYS_IN_400_YEARS) - FIRST_MARCH);
        let mut year = (400 * days).div_euclid(DAYS_IN_400_YEARS) + 1;
        while days_before_year(year) > days {
            year -= 1;
        }
        let day_of_year = days - days_before_year(year);
        let months = (5 * day_of_year + 2) / 153;
        let (year, month) = if months < 10 { (year, months + 3) } else { (year + 1, months - 9) };
        let day = day_of_year - days_before_month(months) + 1;
        let year = year + 400 * cycles;
        Self { year: year - i64::from(year <= 0), month, day }
    }

    pub fn julian_day(self) -> i64 {
        let cycles = self.year.div_euclid(400);
        let year = self.year.rem_euclid(400) + i64::from(self.year < 0) - i64::from(self.month < 3);
        let months = (self.month.rem_euclid(12) + 9) % 12;
        let day_zero = FIRST_MARCH + days_before_year(year) + days_before_month(months) - 1;
        day_zero.wrapping_add(self.day).wrapping_add(cycles.wrapping_mul(DAYS_IN_400_YEARS))
    }

    pub fn exists(self) -> bool {
        Self::of_julian_day(self.julian_day()) == self
    }

    /// 1 January is day 0.
    pub fn day_of_year(self) -> i64 {
        self.julian_day().wrapping_sub(Self { month: 1, day: 1, ..self }.julian_day())
    }
}

/// The date, and the hour, minute and second, of a Unix time.
pub fn date_and_time(seconds: i64) -> (Date, [i64; 3]) {
    let (day, second) = (seconds.div_euclid(SECONDS_A_DAY), seconds.rem_euclid(SECONDS_A_DAY));
    (Date::of_julian_day(UNIX_EPOCH + day), [second / 3600, second / 60 % 60, second % 60])
}

#[test]
fn each_day_follows_the_one_before() {
    assert_eq!(date_and_time(0), (Date { year: 1970, month: 1, day: 1 }, [0, 0, 0]));
    assert_eq!(date_and_time(1_709_251_199), (Date { year: 2024, month: 2, day: 29 }, [23, 59, 59]));
    let mut date = Date { year: -4714, month: 11, day: 24 };
    for number in 0..2_500_000 {
        assert_eq!((Date::of_julian_day(number), date.julian_day()), (date, number));
        let year = date.year + i64::from(date.year < 0);
        let february = 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        let length = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][date.month as usize - 1];
        date = match (date.month, date.day == length) {
            (_, false) => Date { day: date.day + 1, ..date },
            (12, true) => Date { year: if date.year == -1 { 1 } else { date.year + 1 }, month: 1, day: 1 },
            (month, true) => Date { month: month + 1, day: 1, ..date },
        };
    }
}

#[test]
fn the_furthest_days_have_dates() {
    for number in [i64::MIN, -1, i64::MAX] {
        assert_eq!(Date::of_julian_day(number).julian_day(), number);
        assert!(!Date { year: number, month: number, day: number }.exists());
    }
}
