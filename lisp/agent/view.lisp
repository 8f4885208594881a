;;;; What the model is sent: a view of the transcript. While everything fits, it is everything.
;;;; Beyond that it is the system message, summaries of what lies before a cut, and the rest as it
;;;; is. The cut moves only when the view is full, and then a long way, so that the start of the
;;;; request stays the same, and cached, in between.
;;;;
;;;; The state is an object (system cut summaries plain sent shown): the system message, the number
;;;; of the first message sent verbatim, the summaries, the number before which thinking is left
;;;; out, the last view, and each message as it is sent, with its tokens.

(defvar %*view* nil)

(defmacro %cut () `(%ref %*view* 1))
(defmacro %summaries () `(%ref %*view* 2))

(defun %tokens (text)
  "Estimate: three and a half bytes make a token."
  (+ (%floor (* 2 (%utf-8-size text)) 7) 1))

;;; Messages. Their JSON is laid out by `json` in main.rs, so a search can stand in for a parse.

(defun %message-text (i)
  (%name (%ref %*messages* i)))

(defun %parsed-message (i)
  (%json-value (%input-stream (%message-text i) 0) 1000))

(defun %has-field-p (start text)
  (%search (%join %newline "  " (%quotes start)) text 0))

(defun %role-p (role i)
  (%has-field-p (%join "'role': '" role "'") (%message-text i)))

(defun %has-calls-p (text)
  (%has-field-p (%join "'tool_calls': [" %newline "    {") text))

(defun %compact (json)
  (let ((out (%object t)) (start 0) (end nil))
    (%while (setq end (%search %newline json start))
      (%extend out json start end)
      (setq start (+ end 1))
      (%while (eq (%ref json start) #\Space)
        (setq start (+ start 1))))
    (%extend out json start (%size json))))

(defun %sendable (i)
  "Return message I as it is sent: without stale thinking, or anything that servers refuse."
  (let* ((text (%message-text i))
         (stale (and (< i (%ref %*view* 3)) (%has-field-p "'reasoning_details'" text))))
    (if (or stale (and (not (%has-calls-p text))
                       (or (%has-field-p "'tool_calls'" text) (%has-field-p "'content': ''" text)
                           (%has-field-p "'content': null" text))))
        (let ((message (%parsed-message i)))
          (when stale
            (remhash "reasoning_details" message)
            (remhash "reasoning" message))
          (unless (%has-calls-p text)
            (remhash "tool_calls" message)
            (when (eq (%size (%content-text message)) 0)
              (%puthash "content" message "(empty)")))
          (%json-text message))
        (%compact text))))

(defun %shown (i)
  "Return (text . tokens) for message I."
  (let ((shown (%ref %*view* 5)))
    (when (< (%size shown) (%size %*messages*))
      (%resize shown (%size %*messages*) nil))
    (or (%ref shown i)
        (let ((text (%sendable i)))
          (%set shown i (cons text (%tokens text)))))))

(defun %first-message ()
  (if (%role-p "system" 0) 1 0))

(defun %reach (end earliest tokens)
  "Return the first of the messages before END, back to EARLIEST, that fit in TOKENS together."
  (%while (and (> end earliest) (>= (setq tokens (- tokens (cdr (%shown (- end 1))))) 0))
    (setq end (- end 1)))
  end)

;;; The view

(defun %room ()
  "Return the tokens that a request has for summaries and messages."
  (max 200 (- %*context* (%tokens (%request-body (list (%ref %*view* 0)) t)))))

(defun %fits-from-p (start tokens)
  (eq (%reach (%size %*messages*) start tokens) start))

(defun %view ()
  "Return the texts of the messages to send now."
  (unless %*view*
    (%open-view))
  (unless (%fits-from-p (%cut) (%verbatim-room))
    (%move-cut))
  (let ((end (%size %*messages*)))
    (%set %*view* 4
          `(,(%ref %*view* 0)
            ,@(and (> (%cut) (%first-message)) (list (%digest)))
            ,@(if (%fits-from-p (%cut) (%verbatim-room))
                  (%collecting (dotimes (i (- end (%cut))) (%collect (car (%shown (+ (%cut) i))))))
                  (%clipped-messages (%cut) end (%verbatim-room)))))))

(defun %verbatim-room ()
  (if (> (%cut) (%first-message)) (max 50 (- (%room) (%tokens (%digest)))) (%room)))

(defun %open-view ()
  (setq %*view* (%make nil "" (%first-message) nil 0 nil (%object nil)))
  (%read-summaries)
  (%set %*view* 0 (%system-message))
  (when (and (%summaries) (not (%fits-from-p (%cut) (%room))))
    (%set %*view* 1 (second (car (last (%summaries)))))
    (%while (%role-p "tool" (%cut))
      (incf (%cut)))
    (%set %*view* 0 (%system-message))
    (when (and (%gap) (%fits-from-p (%cut) (%verbatim-room)))
      (%summarise))))

(defun %system-message ()
  "Return the stored system prompt, and after it the skills that the model cannot see otherwise."
  (let ((stored (if (eq (%first-message) 1) (%content-text (%parsed-message 0)) %system-prompt)))
    (%message "system" (if %*forked* stored (%join stored (%skills-note))))))

(defun %question-number ()
  (let ((i (- (%size %*messages*) 1)))
    (%while (and (> i 0) (not (%role-p "user" i)))
      (setq i (- i 1)))
    i))

(defun %move-cut ()
  "Keep the latest fifth of the room verbatim. Cut before a question if that can be done, and
never before a result."
  (let* ((end (%size %*messages*))
         (question (%question-number))
         (cut (%reach end (%cut) (floor (%room) 5))))
    (cond ((<= cut question) (%while (not (%role-p "user" cut)) (incf cut)))
          ((and (> question (%cut)) (%fits-from-p question (floor (%room) 2))) (setq cut question))
          (t (%while (and (< cut end) (%role-p "tool" cut)) (incf cut))
             (when (eq cut end)
               (%while (and (> cut (%cut)) (%role-p "tool" (decf cut)))))))
    (when (> cut (%cut))
      (%set %*view* 1 (max cut (or (second (car (last (%summaries)))) 0)))
      (%set %*view* 0 (%system-message))
      (%summarise))))

(defun %clipped-messages (start end tokens)
  "Return messages that cannot be parted and are too long together, each with its text cut short."
  (loop with share = (floor tokens (- end start))
        for i from start below end
        for text = (car (%shown i))
        collect (if (or (<= (cdr (%shown i)) share) (%has-calls-p (%message-text i)))
                    text
                    (let ((message (%parsed-message i)))
                      (%puthash "content" message
                                (%clip-tokens (%content-text message) (- share 40)))
                      (%json-text message)))))

(defun %clip-tokens (text tokens)
  "Cut TEXT so that it takes about TOKENS as a JSON string."
  (let ((limit (min (%size text) (* 4 (max tokens 1)))) (size nil))
    (%while (and (> limit 0)
                 (> (setq size (%tokens (%json-text (%slice text 0 limit)))) (max tokens 2)))
      (setq limit (min (- limit 1) (floor (* limit (max tokens 2)) size))))
    (%clip text limit)))

(defun %shrink-view (tokens)
  "The server found a request of TOKENS too long. Aim lower, if there is anything to leave out."
  (and (> tokens 600) (setq %*context* (floor (* (min tokens %*context*) 3) 5))))

(defun %drop-thinking ()
  "Some models bind their thinking to all that came before it, so once that changes it must go."
  (when (< (%ref %*view* 3) (%size %*messages*))
    (%set %*view* 3 (%size %*messages*))
    (%set %*view* 5 (%object nil))
    (%write-summaries)
    t))
