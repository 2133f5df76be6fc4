/** Large cities, countries and regions. Only these count as places, so add those of your users. */

const english = `
  Abu Dhabi, Accra, Addis Ababa, Adelaide, Amsterdam, Ankara, Antwerp, Argentina, Arizona, Athens, Atlanta, Auckland,
  Austin, Australia, Austria, Baltimore, Bangalore, Bangkok, Barcelona, Basel, Beijing, Beirut, Belfast, Belgium,
  Belgrade, Berlin, Bern, Bilbao, Birmingham, Bogotá, Bologna, Bordeaux, Boston, Boulder, Bratislava, Brazil,
  Brighton, Brisbane, Bristol, Brooklyn, Brussels, Bucharest, Budapest, Buenos Aires, Cairo, Calgary, California,
  Cambridge, Canada, Canberra, Cape Town, Cardiff, Casablanca, Charlotte, Chengdu, Chennai, Chicago, Chile, China,
  Cleveland, Cologne, Colombia, Colombo, Colorado, Columbus, Copenhagen, Cork, Dallas, Delhi, Denmark, Denver,
  Detroit, Dhaka, Doha, Dresden, Dubai, Dublin, Düsseldorf, Edinburgh, Edmonton, Egypt, England, Finland, Florence,
  Florida, France, Frankfurt, Geneva, Germany, Ghent, Glasgow, Gothenburg, Greece, Guangzhou, Halifax, Hamburg,
  Hangzhou, Hanoi, Helsinki, Ho Chi Minh City, Hong Kong, Honolulu, Houston, Hyderabad, India, Indianapolis,
  Indonesia, Ireland, Istanbul, Italy, Jakarta, Japan, Jerusalem, Johannesburg, Kansas City, Karachi, Kathmandu,
  Kenya, Kolkata, Kraków, Kuala Lumpur, Kyiv, Kyoto, Lagos, Lahore, Las Vegas, Leeds, Leipzig, Lima, Lisbon,
  Liverpool, Ljubljana, London, Los Angeles, Luxembourg, Lyon, Madrid, Malaysia, Manchester, Manila, Marseille,
  Medellín, Melbourne, Mexico, Mexico City, Miami, Michigan, Milan, Milwaukee, Minneapolis, Montevideo, Montreal,
  Moscow, Mumbai, Munich, Nairobi, Nanjing, Naples, Nashville, Netherlands, New Jersey, New Orleans, New York,
  New York City, New Zealand, Newcastle, Nigeria, Norway, Nottingham, Oakland, Ohio, Oregon, Orlando, Osaka, Oslo,
  Ottawa, Oxford, Paris, Perth, Philadelphia, Phoenix, Pittsburgh, Poland, Portland, Porto, Portugal, Prague, Pune,
  Raleigh, Reykjavik, Riga, Rio de Janeiro, Riyadh, Rome, Rotterdam, Sacramento, Salt Lake City, San Antonio,
  San Diego, San Francisco, San Jose, Santiago, Scotland, Seattle, Seoul, Seville, Shanghai, Sheffield, Shenzhen,
  Singapore, Sofia, South Africa, South Korea, Spain, St. Louis, Stockholm, Stuttgart, Sweden, Switzerland, Sydney,
  São Paulo, Taipei, Taiwan, Tallinn, Tampa, Tbilisi, Tehran, Tel Aviv, Texas, Thailand, Tokyo, Toronto, Toulouse,
  Turin, Turkey, UK, USA, United States, Utrecht, Valencia, Vancouver, Vienna, Vietnam, Vilnius, Virginia, Wales,
  Warsaw, Washington, Wellington, Wuhan, Zagreb, Zurich
`;

const chinese = `
  北京 上海 天津 重庆 广州 深圳 杭州 南京 苏州 成都 武汉 西安 长沙 郑州 济南 青岛 沈阳 大连 哈尔滨 长春 石家庄
  太原 合肥 福州 厦门 南昌 南宁 昆明 贵阳 海口 三亚 兰州 西宁 银川 拉萨 乌鲁木齐 呼和浩特 宁波 温州 无锡 常州 南通
  徐州 扬州 绍兴 嘉兴 东莞 佛山 珠海 惠州 中山 泉州 烟台 洛阳 桂林 大理 唐山 保定 香港 澳门 台北 台中 高雄 广东
  广西 浙江 江苏 山东 山西 河南 河北 湖南 湖北 四川 云南 贵州 福建 安徽 江西 陕西 甘肃 辽宁 吉林 黑龙江 海南 新疆
  西藏 内蒙古 台湾 东京 大阪 京都 首尔 曼谷 新加坡 吉隆坡 迪拜 伦敦 巴黎 柏林 慕尼黑 阿姆斯特丹 纽约 波士顿 西雅图
  旧金山 洛杉矶 芝加哥 多伦多 温哥华 悉尼 墨尔本 奥克兰 中国 日本 韩国 泰国 马来西亚 美国 加拿大 英国 法国 德国 荷兰
  瑞士 西班牙 意大利 澳大利亚 新西兰 绵阳 金华 台州 湖州 镇江 盐城 潍坊 威海 临沂 淄博 宜昌 襄阳 株洲 芜湖 赣州
  柳州 汕头 湛江 江门 遵义 丽江 包头 廊坊 秦皇岛 咸阳
`;

/** Each name as it is written, by its lower case. */
export const englishPlaces = new Map(english.trim().split(/,\s+/).map((name) => [name.toLowerCase(), name]));
export const chinesePlaces = new Set(chinese.trim().split(/\s+/));
