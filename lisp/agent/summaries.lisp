;;;; Summaries, at a resolution that falls with age. A file beside the memory caches them.

(%defrecord summary
  summary-start                         ; it covers the messages from START up to END
  summary-end
  summary-level                         ; one of level 2 stands for ten of level 1
  summary-text                          ; NIL for a gap, or while it is being asked for
  summary-check)                        ; tells whether the messages are still the same

(defvar *summaries* nil "Those of the conversation in progress, oldest first.")
(defvar *summaries-left* 10 "How many more summary requests this question may make.")
(defvar *summarising* nil "While requests go for summaries, how many have been made.")
(defvar *wanted-summary* nil "The summary that the latest request asked for, if it did.")

(defun checksum (start end)
  (loop with sum = 0
        for i from start below end
        do (setf sum (%mix sum (%hash (%json (stored i) t))))
        finally (return sum)))

;;; The file

(defun read-summaries ()
  (let* ((file (beside *file* ".summaries.json"))
         (text nil)
         (cache (and file (not (failure-of (setf text (%service "read" file))))
                     text (parse-json text)))
         (plain (field cache "no_thinking_before"))
         (after (first-message)))
    (when (and (integerp plain) (<= plain (length *messages*)))
      (setf *thinking-from* plain))
    (setf *summaries*
          (loop for entry across (if (field cache "summaries" 0) (field cache "summaries") "")
                for (start last level text check)
                  = (mapcar (lambda (key) (field entry key))
                            '("first" "last" "level" "text" "check"))
                when (and (every #'integerp (list start last level)) (stringp text)
                          (<= after start last (- (length *messages*) 2))
                          (eql check (checksum start (1+ last))))
                  collect (%make 'summary start (setf after (1+ last)) level text check)))))

(defun write-summaries ()
  (flet ((entry (summary)
           `(("first" . ,(summary-start summary)) ("last" . ,(1- (summary-end summary)))
             ("level" . ,(summary-level summary)) ("text" . ,(summary-text summary))
             ("check" . ,(summary-check summary)))))
    (let* ((cache `(("no_thinking_before" . ,*thinking-from*)
                    ("summaries" . ,(map 'vector #'entry *summaries*))))
           (failure (and *file*
                         (failure-of (%service "save" (beside *file* ".summaries.json")
                                               (%json cache t))))))
      (when failure
        (notice "~a" (second failure))))))

;;; What is missing

(defun stretches ()
  "Return the summaries up to the cut, with one that has no text for each gap between them."
  (let ((start (first-message)))
    (flet ((gap (end)
             (and (< (next-step start) end) (list (%make 'summary start end 0 nil nil)))))
      (append (loop for summary in *summaries*
                    append (gap (summary-start summary))
                    collect summary
                    do (setf start (summary-end summary)))
              (gap *cut*)))))

(defun latest-gap ()
  (find-if-not (lambda (it) (summary-text it)) (stretches) :from-end t))

(defun ten-alike ()
  "Return the oldest ten of more than ten summaries in a row of one level."
  (loop for rest on *summaries*
        when (and (nthcdr 10 rest)
                  (loop for other in rest repeat 11
                        always (= (summary-level other) (summary-level (first rest)))))
          return (subseq rest 0 10)))

;;; Asking. Each summary takes one round of the loop in `call_model`.

(defun start-summarising ()
  (setf *summarising* (or *summarising* 0)))

(defun summary-request ()
  "Return a request for the next summary that is wanted, or NIL. Gaps are filled from the latest
back, and then summaries are merged, as far as this question's allowance goes."
  (setf *wanted-summary* nil)
  (cond ((not *summarising*) nil)
        ((and (plusp *summaries-left*) (latest-gap)) (ask-about-gap (latest-gap)))
        ((and (plusp *summaries-left*) (ten-alike))
         (let ((group (ten-alike)))
           (ask-for-summary (summary-start (first group)) (summary-end (first (last group)))
                            (1+ (summary-level (first group)))
                            (mapcar (lambda (it) (summary-text it)) group))))
        (t (finish-summarising)
           nil)))

(defun ask-about-gap (gap)
  (let* ((start (summary-start gap))
         (end (summary-end gap))
         (last-step (loop for i downfrom (1- end) while (result-p i) finally (return i)))
         (from (min (next-step (reach end start (floor (* *context* 7) 10))) last-step)))
    (when (= (reach from start (floor *context* 10)) start) ; a small rest is not worth a request
      (setf from start))
    (ask-for-summary from end 1
                     (mapcar (lambda (message)
                               (%json (apply #'without message +thinking-fields+) nil))
                             (messages-between from end)))))

(defun ask-for-summary (start end level parts)
  (let* ((task (format nil "Summarise messages ~d-~d of your conversation in at most ~d words, for ~
                            your own later use. Keep names, numbers, decisions, definitions and ~
                            open tasks. Reply with the summary alone.~%~%"
                       start (1- end) (max 30 (min 300 (floor *context* 100)))))
         (room (- *context* 150))
         (text (%joined parts %newline)))
    (when (> (tokens text) room)
      (let ((share (- (floor room (length parts)) 10)))
        (setf text (clip-tokens (%joined (mapcar (lambda (part) (clip-tokens part share)) parts)
                                         %newline)
                                room))))
    (decf *summaries-left*)
    (setf *wanted-summary* (%make 'summary start end level nil (checksum start end)))
    (request-body (%json (message "user" (%join task text)) nil) (without *options* "tools"))))

(defun add-summary (text)
  (let ((new *wanted-summary*))
    (setf (summary-text new) text)
    (setf *summaries*
          `(,@(remove-if-not (lambda (old) (< (summary-start old) (summary-start new)))
                             *summaries*)
            ,new
            ,@(remove-if (lambda (old) (< (summary-start old) (summary-end new))) *summaries*)))
    (incf *summarising*)
    (write-summaries)))

(defun give-up-summaries (reason)
  (notice "no summary of messages ~d-~d: ~a" (summary-start *wanted-summary*)
          (1- (summary-end *wanted-summary*)) reason)
  (setf *summaries-left* 0))

(defun finish-summarising ()
  (let ((count (shiftf *summarising* nil)))
    (when (plusp count)
      (%service "trace"
                (format nil "[the history is long: made ~d summar~:@p of older messages~:[~;. A ~
                             question makes at most ten such requests, and later ones will ~
                             summarise the rest~]]"
                        count (latest-gap)))))
  (drop-thinking (question-number)))

;;; Showing them

(defun digest ()
  "Return the messages that stand for all before the cut. Summaries get a third of the room."
  (when (> *cut* (first-message))
    (let* ((stretches (stretches))
           (share (- (floor (view-room) (* 3 (max 1 (length stretches)))) 18))
           (question (question-number))
           (asked (and (< question *cut*) (content-text (stored question))))
           (kept (and asked (clip-tokens asked (floor (view-room) 5))))
           (offset (if *outermost* 0 (past-length)))
           (lines (loop for it in stretches
                        collect (list (+ offset (summary-start it))
                                      (+ offset (summary-end it) -1)
                                      (clip-tokens (or (summary-text it) "A gap: not summarised.")
                                                   (max share 10))))))
      (unless (equal kept asked)
        (report-cut-question))
      (cons (message "user"
                     (format nil "Earlier messages, summarised. (transcript start end) returns ~
                                  the raw messages, and (search-transcript \"text\") finds them.~%~
                                  ~a~@[The question being worked on:~%~a~]"
                             (clip-tokens (format nil "~:{[messages ~d-~d] ~a~%~}" lines)
                                          (floor (view-room) 2))
                             kept))
            (and (question-p *cut*) (list (message "assistant" "Noted.")))))))
