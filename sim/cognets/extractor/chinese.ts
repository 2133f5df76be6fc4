import { anyOf, type Language, type Statement } from "./language.ts";
import { chinesePlaces } from "./places.ts";

const anywhere = (choices: string): RegExp => new RegExp(anyOf(choices));
const form = (pattern: string): RegExp => new RegExp(`^${opener}{0,2}${pattern}[了啦啊呀哦的]{0,2}[~～]?$`);

const opener = anyOf(
  `你好|您好|嗨|谢谢|好的|嗯|对了|对|是的|其实|说实话|老实说|说真的|顺便说一下|顺便一提|另外|还有|而且|
  不过|但是|但|因为|所以|告诉你|跟你说|记住|记一下|更新一下|好消息|现在|目前`,
);
const lately = anyOf("上个?(?:月|周|星期)|这个?(?:月|周|星期)|今年|去年|昨天|前天|今天|最近|前几天|前不久|上周末");
const adverbs = `${
  anyOf("个人|现在|目前|一直|平时|其实|真的|还是|也|还|都|很|挺|蛮|最|超级|超|特别|非常|十分|比较|可")
}{0,3}`;

const lives = form(`我(?:们|们?家|们?一家)?(?:现在|目前|一直|就){0,2}(?:住在?|居住在|定居在|生活在)(.+?)`);
const settled = form(`我(?:们)?(?:现在|目前|已经){0,2}在(.+?)(?:定居|居住|生活)`);
const moved = form(
  `${lately}?我(?:们|们?家|们?全家)?${lately}?(?:已经|刚刚|刚|终于){0,2}(?:从.{2,6}?)?搬(?:家)?(?:到|去|来|回)了?(.+?)(?:住|来)?`,
);
const likes = form(`我${adverbs}(?:喜欢|喜爱|热爱|爱(?=[吃喝看听玩]))(.+?)`);
const favourite = form("我最(?:喜欢|爱)的(?:食物|菜|饮料|水果|颜色|乐队|歌手|书|电影|游戏|运动|季节)是(.+?)");
const dislikes = form(`我${adverbs}(?:(?:一点[也都])?不(?:太|怎么|再)?(?:喜欢|爱(?=[吃喝看听玩]))|讨厌|受不了)(.+?)`);

/** Characters and words that point at something else, say too little, or show that more than a name follows. */
const notOfAThing = anywhere(
  `[我你您他她它咱这那哪谁啥的得了着过是不没很太就才也都还又在把被让给比吧呢嘛]|^[上死到]|[人们]$|什么|怎么|
  东西|事情|一些|一个|一点|一切|所有|任何|别的|其他|自己|大家|有些|某|如此|时候|感觉|想法|方案|答案|回答|建议|主意|
  喜欢|讨厌|或|前者|后者|第[一二三]|两个`,
);
/** "Drinking coffee" and "coffee" must be one thing, or a dislike of one wouldn't replace the like of the other. */
const consuming = /^(?:吃(?!饭)|喝)(?=.)/;
const division = /^\p{Script=Han}{2,7}[市县镇省]$/u;
const notAPlace = /[我你他她这那哪的个小大]|[城都超夜集]市|乡镇|外省|附近|隔壁/;

export const chinese: Language = {
  pretence: anywhere(
    `哈哈|嘿嘿|呵呵|笑死|狗头|玩笑|逗你|骗你|才怪|个鬼|个屁|反话|假的|假装|假设|假如|想象|扮演|角色|设定|台词|歌词|
    小说里|故事|游戏里|梦|翻译|润色|改写|造句|例句|句子|这句|语法|比如|例如|说错`,
  ),
  hearsay:
    /(?<!老实|顺便|跟你|小)说(?!实话|真的|唱)|告诉我|写道|问我|原话|留言|邮件|来信|评论|帖子|发来|[下后]面是|以下/,
  doubt: anywhere(
    `[吗么呢吧]$|[吗么呢吧][，,]|是不是|是否|难道|如果|要是|万一|的话|除非|也许|可能|或许|大概|好像|似乎|希望|打算|计划|
    准备|考虑|以前|从前|曾经|过去|小时候|那时|当时|原来|本来|暂时|明天|明年|下个?[月周]|以后|将来`,
  ),
  request: anywhere("请|推荐|建议|帮我|帮忙"),
  opener: new RegExp(`^${opener}$`),
  reversal: /[不没又才]|后来|然后|但|只是|只有|除了|搬|还是/,

  read(words: string, followsStatement: boolean): Statement[] {
    // The subject is left out once it is known: 我喜欢夏天，不喜欢冬天.
    const subject = followsStatement && /^(?:也|不|很|喜欢|讨厌)/.test(words) ? "我" : "";
    const clause = subject + words.replaceAll(/ (?![a-z])|(?<![a-z]) /gi, "");
    // Without 了 or a word for "just", 我搬去上海 may be a plan.
    const hasMoved = /[了啦刚]|已经|上个?[月周]|去年|昨天/.test(clause);
    const place = (lives.exec(clause) ?? settled.exec(clause) ?? (hasMoved ? moved.exec(clause) : null))?.[1];
    if (place !== undefined) return isPlace(place) ? [{ says: "residence", value: place }] : [];
    return [
      ...thingsIn((favourite.exec(clause) ?? likes.exec(clause))?.[1]).map((value): Statement => ({
        says: "likes",
        value,
      })),
      ...thingsIn(dislikes.exec(clause)?.[1]).map((value): Statement => ({ says: "dislikes", value })),
    ];
  },
};

function isPlace(name: string): boolean {
  return chinesePlaces.has(name.replace(/市$/, "")) || (division.test(name) && !notAPlace.test(name));
}

function thingsIn(phrase = ""): string[] {
  const things = phrase.split(/[和、]/).map((thing) => thing.replace(consuming, ""));
  const isName = (thing: string): boolean => /^(?:\p{Script=Han}{1,6}|[a-z][a-z\d+#. ]{1,20})$/iu.test(thing);
  // 和 also means "with": 和朋友聊天 leaves an empty first part, and so gives nothing.
  return things.every((thing) => isName(thing) && !notOfAThing.test(thing) && !/^[吃喝看听玩做用]$/.test(thing))
    ? things
    : [];
}
