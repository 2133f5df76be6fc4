/** Large cities, countries and regions. A move counts only if it is to one of these, so add those of your users. */

const english = `
  Amsterdam, Athens, Atlanta, Auckland, Austin, Baltimore, Bangalore, Bangkok, Barcelona, Beijing, Belfast, Belgrade,
  Berlin, Birmingham, Bogotá, Bologna, Bordeaux, Boston, Brighton, Brisbane, Bristol, Brooklyn, Brussels, Bucharest,
  Budapest, Buenos Aires, Cairo, Calgary, Cambridge, Cape Town, Cardiff, Chengdu, Chennai, Chicago, Cologne,
  Copenhagen, Dallas, Delhi, Denver, Detroit, Dubai, Dublin, Edinburgh, Florence, Frankfurt, Geneva, Glasgow,
  Guangzhou, Hamburg, Hangzhou, Hanoi, Helsinki, Hong Kong, Houston, Hyderabad, Istanbul, Jakarta, Johannesburg,
  Karachi, Kraków, Kuala Lumpur, Kyiv, Kyoto, Lagos, Las Vegas, Leeds, Lima, Lisbon, Liverpool, London, Los Angeles,
  Lyon, Madrid, Manchester, Manila, Marseille, Melbourne, Mexico City, Miami, Milan, Minneapolis, Montreal, Moscow,
  Mumbai, Munich, Nairobi, Nanjing, Naples, Nashville, New Orleans, New York, New York City, Osaka, Oslo, Ottawa,
  Oxford, Paris, Perth, Philadelphia, Pittsburgh, Portland, Porto, Prague, Pune, Rio de Janeiro, Rome, Rotterdam,
  San Diego, San Francisco, San Jose, Santiago, São Paulo, Seattle, Seoul, Shanghai, Shenzhen, Singapore, Stockholm,
  Sydney, Taipei, Tallinn, Tel Aviv, Tokyo, Toronto, Valencia, Vancouver, Vienna, Warsaw, Washington, Wellington,
  Wuhan, Zurich, Argentina, Australia, Austria, Belgium, Brazil, Canada, Chile, China, Colombia, Denmark, Egypt,
  England, Finland, France, Germany, Greece, India, Indonesia, Ireland, Italy, Japan, Kenya, Malaysia, Mexico,
  Netherlands, New Zealand, Nigeria, Norway, Poland, Portugal, Scotland, South Africa, South Korea, Spain, Sweden,
  Switzerland, Taiwan, Thailand, Turkey, UK, United States, USA, Vietnam, Wales, Arizona, California, Colorado,
  Florida, Michigan, New Jersey, Ohio, Oregon, Texas, Virginia
`;

const chinese = `
  北京 上海 天津 重庆 广州 深圳 杭州 南京 苏州 成都 武汉 西安 长沙 郑州 济南 青岛 沈阳 大连 哈尔滨 长春 石家庄
  太原 合肥 福州 厦门 南昌 南宁 昆明 贵阳 海口 三亚 兰州 西宁 银川 拉萨 乌鲁木齐 呼和浩特 宁波 温州 无锡 常州 南通
  徐州 扬州 绍兴 嘉兴 东莞 佛山 珠海 惠州 中山 泉州 烟台 洛阳 桂林 大理 唐山 保定 香港 澳门 台北 台中 高雄 广东
  广西 浙江 江苏 山东 山西 河南 河北 湖南 湖北 四川 云南 贵州 福建 安徽 江西 陕西 甘肃 辽宁 吉林 黑龙江 海南 新疆
  西藏 内蒙古 台湾 东京 大阪 京都 首尔 曼谷 新加坡 吉隆坡 迪拜 伦敦 巴黎 柏林 慕尼黑 阿姆斯特丹 纽约 波士顿 西雅图
  旧金山 洛杉矶 芝加哥 多伦多 温哥华 悉尼 墨尔本 奥克兰 中国 日本 韩国 泰国 马来西亚 美国 加拿大 英国 法国 德国 荷兰
  瑞士 西班牙 意大利 澳大利亚 新西兰
`;

/** Each name as it is written, by its lower case. */
export const englishPlaces = new Map(english.trim().split(/,\s+/).map((name) => [name.toLowerCase(), name]));
export const chinesePlaces = new Set(chinese.trim().split(/\s+/));
