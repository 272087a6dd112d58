//! The ratios as a bar chart, on a logarithmic scale.

const ROW: f64 = 18.0;
const LEFT: f64 = 140.0;
const PLOT: f64 = 480.0;
const TOP: f64 = 40.0;

pub fn svg(ratios: &[(String, f64)], mean: f64) -> String {
    let mut ratios = ratios.to_vec();
    ratios.sort_by(|a, b| b.1.total_cmp(&a.1));
    let powers = || ratios.iter().map(|(_, ratio)| ratio.log2());
    let (low, high) = (powers().fold(0.0, f64::min).floor(), powers().fold(1.0, f64::max).ceil());
    let x = |ratio: f64| LEFT + PLOT * (ratio.log2() - low) / (high - low);
    let bottom = TOP + ROW * ratios.len() as f64;
    let text = |x: f64, y: f64, anchor: &str, text: &str| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        format!("<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{text}</text>\n")
    };

    let size = format!("width='{}' height='{}'", LEFT + PLOT + 60.0, bottom + 30.0);
    let mut svg = format!("<svg xmlns='http://www.w3.org/2000/svg' {size} font-family='sans-serif' font-size='12'>\n");
    svg += &format!("<rect {size} fill='white'/>\n");
    svg += &text(LEFT, 22.0, "start", &format!("befc's speed against the fastest peer: geometric mean {mean:.2}×"));
    for ratio in (low as i32..=high as i32).map(|power| 2f64.powi(power)) {
        svg += &format!("<path d='M{:.1} {TOP}V{bottom}' stroke='#ccc'/>\n", x(ratio));
        svg += &text(x(ratio), bottom + 16.0, "middle", &format!("{ratio}×"));
    }
    for (row, (name, ratio)) in ratios.iter().enumerate() {
        let (y, from, to) = (TOP + ROW * row as f64, x(ratio.min(1.0)), x(ratio.max(1.0)));
        let colour = if *ratio < 1.0 { "#d9534f" } else { "#3b7dd8" };
        svg += &format!("<rect x='{from:.1}' y='{}' width='{:.1}' height='14' fill='{colour}'/>\n", y + 2.0, to - from);
        svg += &(text(LEFT - 8.0, y + 13.0, "end", name) + &text(to + 4.0, y + 13.0, "start", &format!("{ratio:.2}×")));
    }
    svg + "</svg>\n"
}
