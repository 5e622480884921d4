//! Colours that are stored as luma and two chromas.

/// The weights of red, green and blue in grey, from ITU-R BT.601.
pub const LUMA: [f64; 3] = [0.299, 0.587, 0.114];

/// Turns bytes of Y, Cb and Cr over their full range, together or in planes, into red, green and
/// blue.
pub fn to_rgb(bytes: &mut [u8], is_planar: bool) {
    let pixels = bytes.len() / 3;
    let (step, stride) = if is_planar { (1, pixels) } else { (3, 1) };
    let [of_red, of_green, of_blue] = LUMA.map(|weight| weight as f32);
    for at in (0..pixels).map(|pixel| pixel * step) {
        let [luma, cb, cr] = [0, 1, 2].map(|index| f32::from(bytes[at + index * stride]));
        let red = luma + 2.0 * (1.0 - of_red) * (cr - 128.0);
        let blue = luma + 2.0 * (1.0 - of_blue) * (cb - 128.0);
        let green = (luma - of_red * red - of_blue * blue) / of_green;
        for (index, value) in [red, green, blue].into_iter().enumerate() {
            bytes[at + index * stride] = (value + 0.5) as u8;
        }
    }
}
